"""A run's text, to read or to take elsewhere: concordance lines, typical documents and a document-term matrix."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.contrasts.study.uses import CONTEXT_CHARACTERS, cut_line, find_uses, texts_of
from crossview.corpus.prepared import Corpus
from crossview.errors import InputError
from crossview.storage import Run
from crossview.storage.files import StrPath
from crossview.training.model import Model

Source = StrPath | Model | Corpus
# A short document's share is taken as if it had this many more tokens on other topics.
_DOUBT_TOKENS = 20


def corpus_of(run: Source) -> Corpus:
    return run if isinstance(run, Corpus) else run.corpus if isinstance(run, Model) else Run(run).corpus()


def concordance(run: Source, word: str, *, topic: int | None = None, context: int = CONTEXT_CHARACTERS) -> pd.DataFrame:
    """Every use of a word or phrase: `community, id, topic, left, word, right`, then the document's other columns.

    Args:
        run: A run folder, a `Model` or a `Corpus`.
        word: A lemma, which finds all its forms, or any words as they are written.
        topic: Only the uses in this topic. A use's topic is the one that the model gave it, or else its document's main
            topic. It is missing before training.
        context: Characters on each side.

    Example:
        >>> concordance("news", "refugee").query("source == 'www.bbc.co.uk'")
    """
    if not isinstance(run, Model | Corpus) and (topic is not None or Run(run).has("train")):
        run = Run(run).model()
    corpus = corpus_of(run)
    uses = find_uses(corpus, word)
    topics = np.full(len(uses.document), -1)
    if isinstance(run, Model):
        tagged = uses.first <= uses.last
        topics[tagged] = run.reported.topic_of_token[uses.last[tagged]]
        if (topics < 0).any():
            documents, place = np.unique(uses.document[topics < 0], return_inverse=True)
            topics[topics < 0] = run.reported.mixtures[documents].argmax(axis=1)[place]
    if topic is not None:
        _check_topic(run, topic)
        uses, topics = uses.take(topics == topic), topics[topics == topic]
    places = zip(texts_of(corpus.tagged, uses.document), uses.start.tolist(), uses.end.tolist(), strict=True)
    lines = pd.DataFrame([cut_line(*place, context) for place in places], columns=["left", "word", "right"], dtype=str)
    lines["word"] = lines["word"].str.replace(r"\s+", " ", regex=True)
    lines.insert(0, "topic", pd.Series(topics, dtype="Int64").mask(topics < 0))
    return _with_documents(corpus, uses.document, lines)


def typical_documents(run: StrPath | Model, topic: int, count: int = 5) -> pd.DataFrame:
    """Each community's `count` most typical documents of a topic: `community, id, share, text` and the others."""
    model = run if isinstance(run, Model) else Run(run).model()
    _check_topic(model, topic)
    tagged, shares = model.corpus.tagged, model.reported.mixtures[:, [topic]].toarray().ravel()
    ranked = np.argsort(-typicality(shares, np.diff(tagged.document_start)), kind="stable")[: np.count_nonzero(shares)]
    chosen = pd.Series(ranked).groupby(tagged.community_of_document[ranked]).head(count).to_numpy()
    chosen = chosen[np.argsort(tagged.community_of_document[chosen], kind="stable")]
    return _with_documents(
        model.corpus, chosen, pd.DataFrame({"share": shares[chosen], "text": texts_of(tagged, chosen)})
    )


def typicality(shares: NDArray[np.floating], tokens: NDArray[np.integer]) -> NDArray[np.floating]:
    """A topic's shares of some documents, discounted for those that are too short to tell."""
    return shares * tokens / (tokens + _DOUBT_TOKENS)


@dataclass(frozen=True, repr=False)
class DocumentTermMatrix:
    """Counts of tagged words in the modelled documents.

    Attributes:
        counts: (documents, words).
        documents: `community, id` and the other columns of each row.
        words: `language, word, pos, kind` of each column.
    """

    counts: csr_array
    documents: pd.DataFrame
    words: pd.DataFrame

    def to_long(self) -> pd.DataFrame:
        """A row for each document and word in it, as tidytext's `cast_dfm` and `cast_dtm` take them."""
        cells = self.counts.tocoo()
        documents, words = self.documents[["community", "id"]].take(cells.row), self.words.take(cells.col)
        return pd.concat([part.reset_index(drop=True) for part in (documents, words)], axis=1).assign(count=cells.data)

    def __repr__(self) -> str:
        return f"DocumentTermMatrix: {len(self.documents):,} documents and {len(self.words):,} words"


def document_term_matrix(run: Source, *, all_words: bool = False) -> DocumentTermMatrix:
    """The counts of the model's vocabulary or, with `all_words`, of every tagged word."""
    corpus = corpus_of(run)
    documents = np.flatnonzero(corpus.document_is_modelled)
    counts = token_matrix(corpus)[documents]
    counts.sum_duplicates()
    words = np.flatnonzero((corpus.word_is_modelled | all_words) & (counts.sum(axis=0) > 0))
    table = corpus.tagged.words[["language", "word", "pos", "kind"]].take(words).reset_index(drop=True)
    return DocumentTermMatrix(counts[:, words], _with_documents(corpus, documents, pd.DataFrame()), table)


def token_matrix(corpus: Corpus) -> csr_array:
    """(all documents, rows of `tagged.words`) with an entry of 1 for each token of a modelled document."""
    tagged = corpus.tagged
    ones = np.repeat(corpus.document_is_modelled.astype(np.int32), np.diff(tagged.document_start))
    shape = len(tagged.documents), len(tagged.words)
    matrix = csr_array((ones, tagged.word_of_token, tagged.document_start), shape, copy=True)
    matrix.eliminate_zeros()
    return matrix


def _check_topic(model: object, topic: int) -> None:
    if not isinstance(model, Model):
        raise InputError("A corpus has no topics. Give the trained run or its model.")
    if topic not in range(model.topic_count):
        raise InputError(f"There is no topic {topic!r}. They are numbered from 0 to {model.topic_count - 1}.")


def _with_documents(corpus: Corpus, documents: NDArray[np.integer], table: pd.DataFrame) -> pd.DataFrame:
    """`community, id`, the table, and the documents' other columns. One whose name is taken ends in `_document`."""
    tagged = corpus.tagged
    columns = tagged.documents.take(documents).reset_index(drop=True)
    names = np.array([community.name for community in tagged.communities], object)
    first = pd.DataFrame({"community": names[tagged.community_of_document[documents]], "id": columns.pop("id")})
    columns = columns.rename(columns={name: f"{name}_document" for name in ("community", *table)})
    return pd.concat([first, table, columns], axis=1)
