"""Whether to run longer, in plain words.

Independent chains of a topic model nearly always settle on somewhat different topics, and stay there. R-hat shows
that, but more sweeps do not cure it. So the advice rests on the log joint's trend within each chain, and differences
between chains are reported as stability.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from crossview.diagnostics.alignment import STABLE, topic_stability
from crossview.diagnostics.export import aligned_traces, warmup_draws
from crossview.training.model import Chain, Model
from crossview.training.settings import TrainSettings

NEGLIGIBLE_RISE = 0.01
"""Of the log joint, for each token, over the last two fifths of the run. It is about 1% of perplexity."""

# A settled chain's log joint wanders by a few times the root of the number of tokens, which matters in small corpora.
_WANDERING = 7
_FEWEST_DRAWS = 6


@dataclass(frozen=True)
class Convergence:
    """The verdict on a model's chains.

    Attributes:
        converged: Whether every chain's log joint has levelled off.
        advice: What that means and what to do, in a few sentences.
        rise: The largest late rise of a chain's log joint, for each token. NaN if the run is too short to tell.
        suggested_sweeps: The total to continue to, or None.
    """

    converged: bool
    advice: str
    rise: float
    suggested_sweeps: int | None
    model: Model = field(repr=False, compare=False)

    @cached_property
    def table(self) -> pd.DataFrame:
        """ArviZ's `r_hat` and bulk `ess` over the second half of the run, for each `quantity`.

        The first row is the log joint, and the others are the aligned topics' shares. A single chain's halves are
        compared with each other. Both figures are NaN for a constant, or with fewer than 8 draws.
        """
        from arviz_stats.base import array_stats

        traces = np.dstack(aligned_traces(self.model))[:, warmup_draws(self.model) :]
        figures = np.full((traces.shape[2], 2), np.nan)
        if traces.shape[1] >= 8 and (varies := np.ptp(traces, axis=(0, 1)) > 0).any():
            draws = traces[..., varies]
            compared = draws if len(draws) > 1 else np.array(np.split(draws[0, draws.shape[1] % 2 :], 2))
            with np.errstate(divide="ignore", invalid="ignore"):
                figures[varies, 0] = array_stats.rhat(compared, chain_axis=0, draw_axis=1)
                figures[varies, 1] = array_stats.ess(draws, chain_axis=0, draw_axis=1)
        names = ["log joint", *(f"share of topic {topic}" for topic in range(self.model.topic_count))]
        return pd.DataFrame({"quantity": names, "r_hat": figures[:, 0], "ess": figures[:, 1]})


def convergence(model: Model) -> Convergence:
    """Judge whether training ran long enough. Only the result's `table` needs ArviZ, which is slow to import."""
    sweeps = model.settings.sweeps
    rises = np.array([_late_rise(chain, model.settings) for chain in model.chains])
    tokens = sum(float(counts.sum()) for counts in model.reported.word_counts)
    rise = float(rises[:, 0].max()) / tokens
    climbing = rises[:, 0] > np.maximum(max(NEGLIGIBLE_RISE * tokens, _WANDERING * tokens**0.5), 4 * rises[:, 1])
    if not np.isnan(rise) and not climbing.any():
        advice = f"There is no need to run longer: the fit had levelled off by the end of the {sweeps:,} sweeps."
        return Convergence(True, f"{advice} {_on_stability(model)}", rise, None, model)

    suggested = max(2 * sweeps, TrainSettings().sweeps)
    if np.isnan(rise):
        reason = f"{sweeps:,} sweeps are too few to tell whether the fit has levelled off"
    else:
        where = f" in {climbing.sum()} of the {len(climbing)} chains" if len(climbing) > 1 else ""
        reason = f"after {sweeps:,} sweeps the fit was still improving{where}, so the topics may yet change"
    advice = f"Run longer: {reason}. Continue with `crossview train RUN --resume --sweeps {suggested}`"
    advice += ", and then run `contrasts` and `report` again."
    return Convergence(False, advice, rise, suggested, model)


def _late_rise(chain: Chain, settings: TrainSettings) -> tuple[float, float]:
    """The rise of a straight line over the last two fifths of the log joint, and the scatter about that line."""
    # Matching words anew changes the concepts, and with them the level of the log joint.
    rematched = [sweep for sweep in settings.match_at or () if sweep < settings.sweeps]
    late = chain.trace_sweeps > max([0.6 * settings.sweeps, *rematched])
    if late.sum() < _FEWEST_DRAWS:
        return np.nan, np.nan
    progress, log_joint = chain.trace_sweeps[late] / settings.sweeps, chain.log_likelihood[late]
    line = np.polyfit(progress, log_joint, 1)
    return 0.4 * line[0], float(np.std(log_joint - np.polyval(line, progress), ddof=2))


def _on_stability(model: Model) -> str:
    if len(model.chains) == 1:
        return "Another start would give somewhat different topics: `--chains 4` shows which of them come back."
    stable = int((topic_stability(model)["stability"] >= STABLE).sum())
    others = "the other chain" if len(model.chains) == 2 else f"the {len(model.chains) - 1} other chains"
    if stable == model.topic_count:
        return f"Every topic came back in {others}."
    return (
        f"{stable} of the {model.topic_count} topics came back in {others}: rest your conclusions on those. "
        "Chains usually settle on somewhat different topics, which raises R-hat and which more sweeps seldom change."
    )
