"""A translation to print beside a word."""

import numpy as np
import pandas as pd

from crossview.corpus import word_table
from crossview.training.model import Model

# A translation's uses in other topics count this much, so they decide only when the topic itself is silent.
_ELSEWHERE = 0.01


class Glossary:
    """Chooses by topic: in one on the economy, *tipo* is *rate* and not *type*."""

    def __init__(self, model: Model) -> None:
        tagged, pairs = model.corpus.tagged, model.corpus.translations
        own, other = (np.concatenate([pairs[a], pairs[b]]) for a, b in (("first", "second"), ("second", "first")))
        tokens = word_table(model.corpus)["tokens"].to_numpy()
        self._language = {community.name: community.language for community in tagged.communities}
        self._counts = sum(model.reported.word_counts[1:], model.reported.word_counts[0]) if len(pairs) else None
        self._candidates = (
            tagged.words[["language", "word", "pos"]]
            .take(own)
            .assign(
                gloss=tagged.words["word"].array.take(other),
                row=other,
                elsewhere=_ELSEWHERE * tokens[other],
                ranks=np.tile(pairs["first_rank"] * pairs["second_rank"], 2),
            )
        )

    def __call__(self, table: pd.DataFrame) -> list[str]:
        """A gloss for each `topic, community, word, pos`. It is empty if there is none, or it is the word itself."""
        glosses = np.full(len(table), "", dtype=object)
        if self._counts is None or table.empty:
            return glosses.tolist()
        asked = table[["topic", "word", "pos"]].assign(language=table["community"].map(self._language))
        found = asked.assign(position=np.arange(len(table))).merge(self._candidates, on=["language", "word", "pos"])
        if len(found):
            in_topic = self._counts[found["row"].to_numpy(), found["topic"].to_numpy()]
            found["score"] = (in_topic + found["elsewhere"]) / found["ranks"]
            best = found.loc[found.groupby("position")["score"].idxmax()]
            best = best[best["gloss"] != best["word"]]
            glosses[best["position"]] = best["gloss"]
        return glosses.tolist()
