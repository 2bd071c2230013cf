"""A translation to print beside a word."""

import numpy as np
import pandas as pd

from crossview.training.model import Model

# A translation that the topic never uses keeps this much weight, so the topic decides only among likely ones.
_ELSEWHERE = 0.2
# A name that the other language lacks is matched with some other name, which seldom returns the favour.
_LEAST_SHARE_BACK = 0.25


class Glossary:
    """Chooses by topic: in one on the economy, *tipo* is *rate* and not *type*.

    Words are glossed in the run's first language, and that language's own words in the second.
    """

    def __init__(self, model: Model) -> None:
        tagged, shares = model.corpus.tagged, model.corpus.shares
        self._language = {community.name: community.language for community in tagged.communities}
        self._counts = sum(model.reported.word_counts[1:], model.reported.word_counts[0])
        own, other = (tagged.words.take(shares[side]) for side in ("word", "translation"))
        candidates = own[["language", "word", "pos"]].assign(
            gloss=other["word"].array, row=shares["translation"].array, share=shares["share"].array
        )
        place = {language: number for number, language in enumerate(tagged.languages)}
        source, target = (words["language"].map(place).to_numpy(int) for words in (own, other))
        back = shares[["word", "translation"]].merge(
            shares.rename(columns={"word": "translation", "translation": "word"}), "left"
        )
        is_sure = (own["pos"] != "PROPN").to_numpy() | (back["share"] >= _LEAST_SHARE_BACK).to_numpy()
        self._candidates = candidates[is_sure & (target == (source == 0))]
        self._tokens = np.maximum(self._counts.sum(axis=1), 1)

    def __call__(self, table: pd.DataFrame) -> list[str]:
        """A gloss for each `community, word` and, if given, `pos` and `topic`. Empty for none, or the word itself."""
        glosses = np.full(len(table), "", dtype=object)
        if self._candidates.empty or table.empty:
            return glosses.tolist()
        asked = table.filter(["topic", "word", "pos"]).assign(language=table["community"].map(self._language))
        found = asked.assign(position=np.arange(len(table))).merge(self._candidates)
        if len(found):
            rows = found["row"].to_numpy()
            in_topic = self._counts[rows, found["topic"].to_numpy()] / self._tokens[rows] if "topic" in found else 0
            found["score"] = found["share"] * (in_topic + _ELSEWHERE)
            best = found.loc[found.groupby("position")["score"].idxmax()]
            best = best[best["gloss"] != best["word"]]
            glosses[best["position"]] = best["gloss"]
        return glosses.tolist()
