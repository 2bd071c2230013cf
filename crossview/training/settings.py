"""The choices that decide a trained model."""

from dataclasses import dataclass, replace
from math import sqrt
from typing import Any

from crossview.errors import InputError
from crossview.training.seeds import Seed, read_seeds

VARIANTS = (
    "multiple-static-include",
    "multiple-static-relegate",
    "single-static-include",
    "single-static-relegate",
    "single-infer-include",
    "single-infer-relegate",
)
PRESETS: dict[str, dict[str, Any]] = {"default": {}, "paper": {"sampler": "paper", "match_weights": "paper"}}

_CHOICES = {
    "variant": VARIANTS,
    "sampler": ("exact", "paper"),
    "match_weights": ("bayes", "paper"),
    "preset": tuple(PRESETS),
}
_RANGES = {
    "topics": (1, 4096),
    "sweeps": (1, 1_000_000),
    "seed": (0, 2**63 - 1),
    "chains": (1, 64),
    "alpha": (1e-4, 1e4),
    "beta": (1e-4, 1e4),
    "perspective_beta": (1e-4, 1e4),
    "shards": (1, 64),
}


@dataclass(frozen=True)
class TrainSettings:
    """None leaves a choice to the corpus; a trained model's settings have `topics`, `alpha` and `match_at` filled in.

    Attributes:
        topics: By default it grows with the square root of the number of topic-word tokens.
        sweeps: Passes over the corpus. Estimates average over the last fifth.
        sampler: `exact`, or the `paper`'s update, in which topic words ignore the perspective words.
        alpha: The prior weight of each topic in a document. By default 50 / topics, and less in short documents.
        beta, perspective_beta: The prior weight of each concept, and each perspective word, in a topic.
        shards: Parts of each language that are sampled side by side. 1 is exact; by default it follows from the size.
        match_at: The sweeps after which an `infer` variant matches words again; by default each quarter of the run.
        match_weights: What those matches weigh: a `bayes` factor or the `paper`'s plug-in odds.
        seeds: The words that start named topics. They may be given as a file or DataFrame with `label, word` and
            optionally `language`, or as a mapping from each label to its words.
    """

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
    preset: str = "default"
    seeds: tuple[Seed, ...] = ()

    def __post_init__(self) -> None:
        for name, allowed in _CHOICES.items():
            if getattr(self, name) not in allowed:
                raise InputError(f"{_option(name)} must be one of {', '.join(allowed)}; not {getattr(self, name)!r}.")
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if value is None:
                continue
            if isinstance(value, str) or not low <= value <= high or (isinstance(low, int) and value % 1):
                kind = "a whole number" if isinstance(low, int) else "a number"
                raise InputError(f"{_option(name)} must be {kind} from {low:,} to {high:,}, not {value}.")
            object.__setattr__(self, name, type(low)(value))
        object.__setattr__(self, "seeds", read_seeds(self.seeds))
        if self.topics is not None and self.topics < len(self.seed_labels):
            raise InputError(f"--seeds names {len(self.seed_labels)} topics, so --topics cannot be {self.topics}.")
        if self.match_at is not None:
            object.__setattr__(self, "match_at", tuple(sorted(set(self.match_at))))
        if self.match_at and not self.infers:
            raise InputError("--match-at is for the `infer` variants only.")
        if not all(1 <= sweep < self.sweeps for sweep in self.match_at or ()):
            raise InputError(f"--match-at takes sweeps from 1 to {self.sweeps - 1}, before the end of the run.")

    @property
    def infers(self) -> bool:
        return "-infer-" in self.variant

    @property
    def includes_unmatched(self) -> bool:
        return self.variant.endswith("-include")

    @property
    def seed_labels(self) -> list[str]:
        return list(dict.fromkeys(seed.label for seed in self.seeds))

    def check_languages(self, languages: int) -> None:
        if self.variant.startswith("single") and languages > 2:
            raise InputError(
                f"The variant {self.variant} matches the words of two languages, and this run has {languages}. "
                f"Choose {VARIANTS[0]} or {VARIANTS[1]}."
            )

    def completed(self, topic_words: int, documents: int) -> "TrainSettings":
        """Fill in the open choices for a corpus of this many topic-word tokens and documents."""
        # Without free topics beside them, the seeded ones would have to take in every other subject.
        topics = self.topics or max(default_topics(topic_words), 2 * len(self.seed_labels))
        # A prior worth more than half a document would swamp it.
        prior_tokens = 50 if self.preset == "paper" else min(50, topic_words / documents / 2)
        quarters = {self.sweeps * quarter // 4 for quarter in (1, 2, 3)} - {0} if self.infers else ()
        return replace(
            self,
            topics=topics,
            alpha=self.alpha or float(f"{prior_tokens / topics:.4g}"),
            match_at=tuple(quarters) if self.match_at is None else self.match_at,
        )


def default_topics(topic_words: int) -> int:
    return min(max(5 * round(sqrt(topic_words) / 90), 5), 300)


def choose_settings(preset: str | None = None, **choices: Any) -> TrainSettings:
    """A preset's settings, with each choice that is not None in place of its own."""
    given = {name: value for name, value in choices.items() if value is not None}
    if "variant" in given:
        given["variant"] = given["variant"].lower().replace("_", "-")
    return TrainSettings(**{"preset": preset or "default", **PRESETS.get(preset or "default", {}), **given})


def _option(name: str) -> str:
    return f"--{name.replace('_', '-')}"
