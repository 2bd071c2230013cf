"""The user's names for topics. Equal names merge topics, and "-" hides one. No word is tested again."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.contrasts.result import Contrasts
from crossview.contrasts.terms import indicator
from crossview.errors import InputError
from crossview.report.wording import shorten
from crossview.storage.files import StrPath
from crossview.training.model import Model

HIDDEN = "-"
LONGEST_LABEL = 120


@dataclass(frozen=True)
class Labels:
    """For each of the model's topics, the user's name (`given`, empty for none) and its first `nouns`."""

    given: list[str]
    nouns: list[str]

    @cached_property
    def merged_into(self) -> NDArray[np.intp]:
        """Merged topics take the lowest of their numbers, so that no other topic's number changes."""
        first: dict[str, int] = {}
        return np.array(
            [topic if name in ("", HIDDEN) else first.setdefault(name, topic) for topic, name in enumerate(self.given)]
        )

    @cached_property
    def shown(self) -> dict[int, list[int]]:
        """The topics of the report, each with the model's topics that it holds."""
        members: dict[int, list[int]] = {}
        for topic, name in enumerate(self.given):
            if name != HIDDEN:
                members.setdefault(int(self.merged_into[topic]), []).append(topic)
        return members

    @cached_property
    def names(self) -> list[str]:
        return [name or nouns for name, nouns in zip(self.given, self.nouns, strict=True)]

    @property
    def merges(self) -> list[list[int]]:
        return [members for members in self.shown.values() if len(members) > 1]

    @property
    def adding(self) -> csr_array:
        """(topics, topics), which adds each topic's column to the one that it is merged into."""
        return indicator(np.arange(len(self.given)), self.merged_into, (len(self.given), len(self.given)))

    def merge(self, model: Model) -> Model:
        """The model with merged topics' counts added up. The topics that were merged into others are left empty."""
        if not self.merges:
            return model
        chain, adding = model.reported, self.adding
        counts = tuple(own @ adding for own in chain.word_counts)
        return replace(model, chains=(replace(chain, word_counts=counts, mixtures=chain.mixtures @ adding),))

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows that are not hidden, with `topic` as merged, its `label`, and `model_topic` as it was."""
        table = table[~table["topic"].isin([topic for topic, name in enumerate(self.given) if name == HIDDEN])]
        topic = table["topic"].to_numpy(int)
        named = {"topic": self.merged_into[topic], "label": np.array(self.names, object)[topic], "model_topic": topic}
        return pd.concat([pd.DataFrame(named, table.index), table.drop(columns=list(named), errors="ignore")], axis=1)

    def apply_to_contrasts(self, contrasts: Contrasts) -> Contrasts:
        names = ("table", "families", "groups", "group_pairs", "no_counterpart", "one_sided_topics", "prevalence")
        tables: dict[str, Any] = {name: self.apply(getattr(contrasts, name)) for name in names}
        over = contrasts.prevalence_over.rename(columns={"label": "time_label"})
        return replace(contrasts, **tables, prevalence_over=self.apply(over))


def read_labels(table: StrPath | pd.DataFrame | None, model: Model) -> Labels:
    """From a table with the columns `topic, label`. A topic with no row, or an empty label, keeps its nouns."""
    from crossview.reading.columns import is_missing, to_label
    from crossview.reading.tables import read_table

    given: dict[int, str] = {}
    rows = [] if table is None else read_table(table, ("topic", "label"))[["topic", "label"]].to_numpy().tolist()
    for cell, name in rows:
        # The page saves a hyphen behind an apostrophe, so that spreadsheets do not take it for a formula.
        name = " ".join(re.sub(r"^'(?='*[=+\-@])", "", to_label(name)).split())
        if not name:
            continue
        topic = pd.to_numeric(pd.Series([cell], dtype=object), errors="coerce").iloc[0]
        if topic not in range(model.topic_count):
            raise InputError(
                f"The label {name[:40]!r} is for {'no topic' if is_missing(cell) else f'topic {cell}'}, "
                f"but this run's topics are numbered 0 to {model.topic_count - 1}."
            )
        if len(name) > LONGEST_LABEL:
            raise InputError(f"The label of topic {cell} has {len(name):,} characters. The limit is {LONGEST_LABEL}.")
        if given.setdefault(int(topic), name) != name:
            raise InputError(f"Topic {cell} has two labels, {given[int(topic)]!r} and {name!r}. Keep one.")
    nouns = [
        shorten(label, LONGEST_LABEL) or "(unused)" for label in model.summary.get("words", model.summary["label"])
    ]
    given = model.seeded | given
    labels = Labels([given.get(topic, "") for topic in range(model.topic_count)], nouns)
    if not labels.shown:
        raise InputError(f"The labels hide every topic. Take {HIDDEN!r} away from at least one.")
    return labels
