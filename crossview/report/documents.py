"""How a quoted document is cited."""

from collections.abc import Iterable

import pandas as pd
from numpy.typing import ArrayLike

from crossview.corpus import Corpus
from crossview.reading.columns import column_key, to_label
from crossview.report.wording import shorten

CITATION_COLUMNS = ["id", "title", "date", "source"]


def cite(corpus: Corpus, documents: ArrayLike) -> pd.DataFrame:
    """`id, title, date, source` of some documents, as text. A column that the corpus lacks is empty."""
    table = corpus.tagged.documents.take(documents)
    spelt = {column_key(name): name for name in table.columns}
    candidates = {
        "title": ("title", "headline"),
        "date": ("date", "published", "created_at", "month", "year"),
        "source": ("source", corpus.source_column, corpus.cluster_column, "author", "speaker", "account"),
    }
    columns = {"id": table["id"].tolist()}
    for column, names in candidates.items():
        found = [spelt[key] for key in map(column_key, filter(None, names)) if key in spelt]
        values = table[found[0]].tolist() if found else [None] * len(table)
        columns[column] = [to_label(value).removesuffix(" 00:00:00") for value in values]
    return pd.DataFrame(columns, dtype=object)


class Citations(dict[tuple[str, ...], int]):
    """Numbers the documents that the page quotes, so that it holds each one's citation once."""

    def number(self, citation: Iterable[str]) -> int:
        return self.setdefault(tuple(shorten(part, 120) for part in citation), len(self))
