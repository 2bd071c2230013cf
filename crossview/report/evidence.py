"""The evidence behind contrasts: the nouns that a word goes with, and concordance lines."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array, csc_array, csr_array

from crossview.contrasts.study.uses import cut_line
from crossview.corpus import Corpus, word_table
from crossview.errors import InputError
from crossview.report.documents import cite
from crossview.training.model import Model

# A noun goes with a word if it is this near, in tagged words and in the characters between the two.
NEIGHBOURS = (-2, -1, 1, 2)
LONGEST_GAP = 20
# The nearer, the likelier that it is the word's own subject, object or head.
HALF_WEIGHT_GAP = 6
# Nouns are ranked from a sample of the uses, which bounds the work on a large corpus.
USES_FOR_EACH_SIDE = 1000
USES_IN_ALL = 600_000
_NEEDED = ("topic", "community", "versus", "test", "scope", "count", "versus_count", "word_rows", "versus_rows")
_OTHER_MODEL = "These contrasts were not made from this model. Run `crossview contrasts` again."
Comparable = Callable[[str, str], NDArray[np.floating] | None]


@dataclass(frozen=True)
class Evidence:
    """In both tables, `contrast` is the position of a row in the table of contrasts that was given.

    Attributes:
        lines: `contrast, community, id, offset, left, token, right, title, date, source`. `offset` is the token's
            place in its text.
        nouns: `contrast, community, noun, pos, documents`, the most telling noun first.
    """

    lines: pd.DataFrame
    nouns: pd.DataFrame


def find_evidence(
    model: Model,
    contrasts: pd.DataFrame,
    *,
    lines: int = 8,
    nouns: int = 6,
    mixtures: csr_array | coo_array | None = None,
    comparable: Comparable | None = None,
) -> Evidence:
    """Sample up to `lines` concordance lines, and rank up to `nouns` nouns, for both sides of each contrast.

    A test counts fractions of tokens, by how much their text belongs to the topic or subject. If it counted n tokens,
    the evidence comes from the n whose documents have most of that topic, or of that subject's nouns; for a contrast
    whose `scope` is the corpus, from all of them. Lines are a seeded random sample of those, from different documents.

    Args:
        mixtures: `Contrasts.mixtures`, which the test used. By default, the model's.
        comparable: `Contrasts.comparable_documents`, to draw only on the text that was compared.

    Example:
        >>> stored = load_contrasts("news")
        >>> find_evidence(Run("news").model(), stored.findings.head(1), lines=100).lines
    """
    sides = _sides(model, contrasts)
    sampled = max(lines, 50, min(USES_FOR_EACH_SIDE, USES_IN_ALL // max(len(sides), 1)))
    uses = _counted_uses(model, sides, model.reported.mixtures if mixtures is None else mixtures, comparable, sampled)
    return Evidence(
        lines=_label(sides, _concordance(model, uses, lines)),
        nouns=_label(sides, _nouns_nearby(model.corpus, uses, nouns)),
    )


def _word_rows(cell: object) -> list[int]:
    """The rows of `tagged.words` that a `word_rows` or `versus_rows` cell names. pandas may read it as a number."""
    return [int(float(row)) for row in str(cell).split()] if pd.notna(cell) else []


def _sides(model: Model, contrasts: pd.DataFrame) -> pd.DataFrame:
    """Two rows a contrast: the community that uses the word more, then the other. "The rest" is community -1."""

    def both(own: str, other: str) -> NDArray:
        return contrasts[[own, other]].to_numpy().ravel()

    if missing := [name for name in _NEEDED if name not in contrasts]:
        raise InputError(f"Evidence is found for rows of contrasts.csv, and these lack the column {missing[0]!r}.")
    tagged = model.corpus.tagged
    names = pd.Index([community.name for community in tagged.communities])
    subjects = contrasts.reindex(columns=["subject_rows"])["subject_rows"].where(contrasts["scope"] == "subject", "")
    sides = pd.DataFrame(
        {
            "topic": both("topic", "topic").astype(int),
            "community": names.get_indexer(both("community", "versus")),
            "words": pd.Series([_word_rows(cell) for cell in both("word_rows", "versus_rows")], dtype=object),
            "count": both("count", "versus_count").astype(float).round().astype(int),
            "as_sampled": both("test", "test") == "paper",
            "anywhere": both("scope", "scope") == "corpus",
            "subject": subjects.to_numpy(str).repeat(2),
            "name": both("community", "versus"),
        }
    )
    pooled = (sides["community"] < 0).groupby(sides.index // 2).transform("sum")
    known = (pooled <= (len(names) > 2)) & sides["topic"].between(0, model.topic_count - 1)
    rows = [row for rows in (*sides["words"], *map(_word_rows, sides["subject"].unique())) for row in rows]
    if not known.all() or any(not 0 <= row < len(tagged.words) for row in rows):
        raise InputError(_OTHER_MODEL)
    return sides


def _index_tokens(corpus: Corpus, rows: list[int]) -> csr_array:
    """Row w lists the tokens of word w in the modelled documents, as columns, with their documents as values."""
    tagged = corpus.tagged
    wanted = np.isin(np.arange(len(tagged.words)), rows)
    lengths = np.diff(tagged.document_start)
    tokens = np.flatnonzero(wanted[tagged.word_of_token] & np.repeat(corpus.document_is_modelled, lengths))
    documents = (np.searchsorted(tagged.document_start, tokens, side="right") - 1).astype(np.int32)
    return csr_array((documents, (tagged.word_of_token[tokens], tokens)), shape=(len(wanted), lengths.sum()))


def _relevance(
    model: Model, sides: pd.DataFrame, mixtures: csc_array, index: csr_array
) -> Iterator[tuple[NDArray[np.floating], pd.DataFrame]]:
    """The sides, grouped by the topic or subject that they were counted in, with each document's share of it."""
    for topic, group in sides[sides["subject"] == ""].groupby("topic"):
        yield mixtures[:, [topic]].toarray().ravel(), group
    lengths = np.diff(model.corpus.tagged.document_start)
    for subject, group in sides[sides["subject"] != ""].groupby("subject"):
        yield np.bincount(index[_word_rows(subject)].data, minlength=len(lengths)) / np.maximum(lengths, 1), group


def _translated_shares(corpus: Corpus) -> Callable[[list[int], list[int]], NDArray[np.floating]]:
    """Gives the part of each of some words' tokens that stands for any of the others: all, if none is on record."""
    places = corpus.shares["word"].to_numpy(), corpus.shares["translation"].to_numpy()
    shares = csr_array((corpus.shares["share"].to_numpy(), places), (len(corpus.tagged.words),) * 2)

    def of(words: list[int], others: list[int]) -> NDArray[np.floating]:
        parts = shares[words][:, others].sum(axis=1) if shares.nnz else np.zeros(len(words))
        return np.where(parts > 0, parts, 1)

    return of


def _counted_uses(
    model: Model, sides: pd.DataFrame, mixtures: csr_array | coo_array, comparable: Comparable | None, sampled: int
) -> pd.DataFrame:
    """`side, token, document` of up to `sampled` of each side's counted tokens, in random order."""
    chain, tagged = model.reported, model.corpus.tagged
    if mixtures.shape != chain.mixtures.shape:
        raise InputError(_OTHER_MODEL)
    nouns = map(_word_rows, sides["subject"].unique())
    index = _index_tokens(model.corpus, [row for rows in (*sides["words"], *nouns) for row in rows])
    tokens, documents, start = index.indices, index.data, index.indptr
    community_of_use, shares_of = tagged.community_of_document[documents], _translated_shares(model.corpus)

    @cache
    def compared(community: str, versus: str) -> NDArray[np.floating] | None:
        return comparable(community, versus) if comparable else None

    def uses_of(word: int, community: int, other: int) -> NDArray[np.intp]:
        writers = community_of_use[start[word] : start[word + 1]]
        return start[word] + np.flatnonzero(writers == community if community >= 0 else writers != other)

    random = np.random.default_rng(0)
    nothing = np.empty(0, dtype=np.int64)
    chosen = [nothing] * len(sides)
    for relevance, group in _relevance(model, sides, mixtures.tocsc(), index):
        for side, topic, community, words, count, as_sampled, anywhere, _, name in group.itertuples():
            own = [uses_of(word, community, sides["community"].iat[side ^ 1]) for word in words]
            if side % 2 and not as_sampled:
                shares = shares_of(words, sides["words"].iat[side - 1])
                own = [part[random.random(len(part)) < share] for part, share in zip(own, shares, strict=True)]
            uses = np.concatenate([nothing, *own])
            if as_sampled:
                uses = uses[chain.topic_of_token[tokens[uses]] == topic]
            if (part := compared(name, sides["name"].iat[side ^ 1])) is not None:
                uses = uses[part[documents[uses]] > 0]
            if not anywhere:
                weight = relevance[documents[uses]]
                uses, weight = uses[weight > 0], weight[weight > 0]
                uses = uses[np.argpartition(-weight, count)[:count]] if count < len(uses) else uses
            chosen[side] = random.choice(uses, min(len(uses), sampled), replace=False)
    uses = np.concatenate([nothing, *chosen])
    side_of_use = np.repeat(np.arange(len(sides)), [len(part) for part in chosen])
    return pd.DataFrame({"side": side_of_use, "token": tokens[uses], "document": documents[uses]})


def _nouns_nearby(corpus: Corpus, uses: pd.DataFrame, limit: int) -> pd.DataFrame:
    """Rank nouns by local mutual information, counting documents so that one repetitive text cannot lead."""
    tagged = corpus.tagged
    side, token, document = (uses[column].to_numpy() for column in ("side", "token", "document"))
    is_noun = (tagged.words["kind"] == "topic").to_numpy()
    found = []
    for step in NEIGHBOURS:
        use = np.flatnonzero(
            (tagged.document_start[document] <= token + step) & (token + step < tagged.document_start[document + 1])
        )
        earlier, later = token[use] + min(step, 0), token[use] + max(step, 0)
        gap = tagged.offset_of_token[later] - tagged.offset_of_token[earlier] - tagged.length_of_token[earlier]
        word = tagged.word_of_token[token[use] + step]
        near = is_noun[word] & (gap <= LONGEST_GAP)
        pair = side[use[near]] * len(is_noun) + word[near]
        found.append(pd.DataFrame({"pair": pair, "document": document[use[near]], "gap": gap[near]}))
    nearest = pd.concat(found).sort_values("gap", kind="stable").drop_duplicates(["pair", "document"])
    pairs, which, documents = np.unique(nearest["pair"], return_inverse=True, return_counts=True)
    closeness = np.bincount(which, HALF_WEIGHT_GAP / (HALF_WEIGHT_GAP + nearest["gap"].clip(lower=0)))
    side, word = np.divmod(pairs, len(is_noun))

    frequency = word_table(corpus)["tokens"] * is_noun
    chance = (frequency / frequency.groupby(tagged.words["language"].to_numpy()).transform("sum")).to_numpy()
    score = closeness * np.log(documents / (np.bincount(side, documents)[side] * chance[word]))
    ranked = pd.DataFrame({"side": side, "word": word, "documents": documents, "score": score})
    ranked = ranked[(documents >= 2) & (score > 0)].sort_values(["side", "score"], ascending=[True, False])
    ranked[["noun", "pos"]] = tagged.words[["word", "pos"]].take(ranked["word"]).to_numpy()
    return ranked.drop_duplicates(["side", "noun"]).groupby("side").head(limit)[["side", "noun", "pos", "documents"]]


def _concordance(model: Model, uses: pd.DataFrame, limit: int) -> pd.DataFrame:
    tagged, clusters = model.corpus.tagged, model.corpus.cluster_of_document
    shown = uses.drop_duplicates(["side", "document"])
    if clusters is not None:
        # Every author or speech gets a line before any gets a second.
        turn = shown.groupby([shown["side"], clusters[shown["document"]]]).cumcount()
        shown = shown.iloc[np.argsort(turn.to_numpy(), kind="stable")]
    shown = shown.groupby("side").head(limit).sort_values("document")
    offsets, lengths = tagged.offset_of_token[shown["token"]], tagged.length_of_token[shown["token"]]
    cuts, text, loaded = [], "", -1
    for document, offset, length in zip(shown["document"].tolist(), offsets.tolist(), lengths.tolist(), strict=True):
        if document != loaded:
            text, loaded = tagged.texts[document].as_py(), document
        cuts.append(cut_line(text, offset, offset + length))
    lines = pd.DataFrame(cuts, columns=["left", "token", "right"], index=shown.index)
    lines.insert(0, "offset", offsets)
    cited = cite(model.corpus, shown["document"]).set_axis(shown.index)
    lines.insert(0, "id", cited.pop("id"))
    return lines.join(cited).assign(side=shown["side"]).sort_index()


def _label(sides: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    side = table["side"].to_numpy(dtype=int)
    labels = pd.DataFrame({"contrast": side // 2, "community": sides["name"].to_numpy(object)[side]})
    return labels.join(table.drop(columns="side").reset_index(drop=True))
