"""A model's traces, for ArviZ."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from crossview.diagnostics.alignment import align_topics
from crossview.training.model import Model

if TYPE_CHECKING:
    from xarray import Dataset


def warmup_draws(model: Model) -> int:
    return len(model.reported.trace_sweeps) // 2


def aligned_traces(model: Model) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The log joint (chains, draws) and the topics' shares (chains, draws, topics), under the reported numbers."""
    shares = [chain.topic_share_trace[:, own] for chain, own in zip(model.chains, align_topics(model), strict=True)]
    return np.array([chain.log_likelihood for chain in model.chains]), np.array(shares, np.float64)


def to_arviz(model: Model, *, warmup: bool = False) -> "Dataset":
    """The traces `log_joint` and `topic_share`, with topics aligned across chains and draws labelled by sweep.

    ArviZ's functions take the result as it is, as in `arviz.summary(to_arviz(model))`. It holds the second half of
    the run, or all of it with `warmup`.
    """
    from xarray import Dataset

    log_joint, shares = aligned_traces(model)
    traces = Dataset(
        {"log_joint": (("chain", "draw"), log_joint), "topic_share": (("chain", "draw", "topic"), shares)},
        {"chain": range(len(model.chains)), "draw": model.reported.trace_sweeps, "topic": range(model.topic_count)},
    )
    return traces if warmup else traces.isel(draw=slice(warmup_draws(model), None))
