"""The choices that decide a trained model."""

from dataclasses import dataclass

VARIANTS = (
    "multiple-static-include",
    "multiple-static-relegate",
    "single-static-include",
    "single-static-relegate",
    "single-infer-include",
    "single-infer-relegate",
)


@dataclass(frozen=True)
class TrainSettings:
    """None leaves a choice to the corpus; a trained model's settings have it filled in."""

    topics: int | None = None
    sweeps: int = 1000
    variant: str = VARIANTS[0]
    sampler: str = "exact"
    seed: int = 0
    chains: int = 1
    alpha: float | None = None
    beta: float = 0.02
    perspective_beta: float = 0.02
    shards: int | None = None
    match_at: tuple[int, ...] | None = None
    match_weights: str = "bayes"
