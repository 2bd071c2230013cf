"""A trained model: posterior means from one or more chains."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.corpus.prepared import Corpus
from crossview.training import tables
from crossview.training.settings import TrainSettings


@dataclass(frozen=True)
class Chain:
    """Averages over one chain's samples. Topics are numbered from 0, largest first, here and in every output.

    Attributes:
        concepts: (concepts, languages) rows of `tagged.words`, or -1 for none. One language has a second column too.
            A modelled topic word in no concept is relegated.
        concept_counts: (concepts, topics) mean tokens.
        word_counts: For each community, (rows of `tagged.words`, topics) mean tokens, of both kinds of word.
        mixtures: (all documents, topics) mean of n_dk / N_d. Rows of documents that are not modelled are empty.
        topic_of_token: The last sample, for each token of `tagged`; -1 if it is not modelled.
        trace_sweeps: The sweeps at which the two traces were taken, over the whole run.
        log_likelihood: The collapsed log joint at each of `trace_sweeps`.
        topic_share_trace: (trace_sweeps, topics) each topic's share of the topic-word tokens.
        seeded_topics: The topic of each of the settings' `seed_labels`.
        seed_counts: (concepts, topics) what the seeds add to the prior, which no other count includes. None without.
    """

    concepts: NDArray[np.int32]
    concept_counts: csr_array
    word_counts: tuple[csr_array, ...]
    mixtures: csr_array
    topic_of_token: NDArray[np.int16]
    trace_sweeps: NDArray[np.int64]
    log_likelihood: NDArray[np.float64]
    topic_share_trace: NDArray[np.float32]
    seeded_topics: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    seed_counts: csr_array | None = None


@dataclass(frozen=True, repr=False)
class Model:
    """The first chain is reported. The others, whose topic numbers are their own, measure its stability."""

    corpus: Corpus
    settings: TrainSettings
    chains: tuple[Chain, ...]

    @classmethod
    def of(cls, corpus: Corpus, settings: TrainSettings, chains: Iterable[Chain]) -> "Model":
        """Chains settle on different topics, so the one that fits best over its last fifth is put first."""

        def fit(chain: Chain) -> float:
            return float(chain.log_likelihood[chain.trace_sweeps > 0.8 * settings.sweeps].mean())

        return cls(corpus, settings, tuple(sorted(chains, key=fit, reverse=True)))

    @property
    def reported(self) -> Chain:
        return self.chains[0]

    @property
    def topic_count(self) -> int:
        return int(self.reported.mixtures.shape[1])

    @property
    def seeded(self) -> dict[int, str]:
        """The user's label of each seeded topic."""
        return dict(zip(self.reported.seeded_topics.tolist(), self.settings.seed_labels, strict=True))

    @cached_property
    def topics(self) -> pd.DataFrame:
        """Each topic's likeliest words in each community, as in topics.csv."""
        return tables.topic_words(self)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row a topic: its label, its size, and how its tokens divide among the communities."""
        return tables.topic_summary(self)

    @cached_property
    def mixtures(self) -> pd.DataFrame:
        """Each modelled document's share of each topic that it uses: `id, community, topic, share`."""
        return tables.document_topics(self)

    def __repr__(self) -> str:
        names = ", ".join(community.name for community in self.corpus.tagged.communities)
        return f"Model: {self.topic_count} topics in {self.corpus.document_is_modelled.sum():,} documents of {names}"

    def _repr_html_(self) -> str:
        from crossview.report.notebook import model_html

        return model_html(self)
