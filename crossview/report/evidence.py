"""The evidence behind contrasts: the nouns that a word goes with, and concordance lines."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array, csc_array, csr_array

from crossview.contrasts.subjects import Subjects
from crossview.corpus import Corpus, TaggedCorpus, word_table
from crossview.errors import InputError
from crossview.parallel import Workers
from crossview.training.model import Model

# A noun goes with a word if it is this near, in tagged words and in the characters between the two.
NEIGHBOURS = (-2, -1, 1, 2)
LONGEST_GAP = 20
# The nearer, the likelier that it is the word's own subject, object or head.
HALF_WEIGHT_GAP = 6
CONTEXT_CHARACTERS = 80
# Nouns are ranked from a sample of the uses, which bounds the work on a large corpus.
USES_FOR_EACH_SIDE = 1000
USES_IN_ALL = 600_000
# Tables stored by 0.3.0 do not say how many dimensions their subjects have.
_UNSTATED_DIMENSIONS = 100
_OTHER_MODEL = "These contrasts were not made from this model. Run `crossview contrasts` again."
Membership = Callable[[NDArray[np.int32]], NDArray[np.float32]]


@dataclass(frozen=True)
class Evidence:
    """In both tables, `contrast` is the position of a row in the table of contrasts that was given.

    Attributes:
        lines: `contrast, community, id, offset, left, token, right`. `offset` is the token's place in its text.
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
) -> Evidence:
    """Sample up to `lines` concordance lines, and rank up to `nouns` nouns, for both sides of each contrast.

    A test counts fractions of tokens, by how much their documents belong to the topic or subject. If it counted
    n tokens, the evidence comes from the n that belong most; for a contrast whose `scope` is the corpus, from all of
    them. Lines are a seeded random sample of those, from different documents.

    Args:
        mixtures: `Contrasts.mixtures`, which saves inferring the test's mixtures again.

    Example:
        >>> findings = load_contrasts("news").findings
        >>> find_evidence(Run("news").model(), findings.query("word == 'rise'"), lines=100).lines
    """
    tagged = model.corpus.tagged
    sides = _sides(model, contrasts)
    sampled = max(lines, 50, min(USES_FOR_EACH_SIDE, USES_IN_ALL // max(len(sides), 1)))
    uses = _counted_uses(model, sides, _mixtures_of_test(model, sides, mixtures), sampled)
    return Evidence(
        lines=_label(tagged, sides, _concordance(model, uses, lines)),
        nouns=_label(tagged, sides, _nouns_nearby(model.corpus, uses, nouns)),
    )


def _word_rows(cell: object) -> list[int]:
    """The rows of `tagged.words` that a `word_rows` or `versus_rows` cell names. pandas may read it as a number."""
    return [int(float(row)) for row in str(cell).split()] if pd.notna(cell) else []


def _sides(model: Model, contrasts: pd.DataFrame) -> pd.DataFrame:
    """Two rows a contrast: the community that uses the word more, then the other."""

    def both(own: str, other: str) -> NDArray:
        return contrasts[[own, other]].to_numpy().ravel()

    tagged = model.corpus.tagged
    names = pd.Index([community.name for community in tagged.communities])
    subjects = contrasts.reindex(columns=["subject_rows", "subject_dimensions"])
    sides = pd.DataFrame(
        {
            "topic": both("topic", "topic").astype(int),
            "community": names.get_indexer(both("community", "versus")),
            "words": pd.Series([_word_rows(cell) for cell in both("word_rows", "versus_rows")], dtype=object),
            "count": both("count", "versus_count").astype(float).round().astype(int),
            "as_sampled": both("test", "test") == "paper",
            "anywhere": both("scope", "scope") == "corpus",
            "subject": subjects["subject_rows"].where(contrasts["scope"] == "subject", "").to_numpy(str).repeat(2),
            "dimensions": subjects["subject_dimensions"].fillna(_UNSTATED_DIMENSIONS).to_numpy(int).repeat(2),
        }
    )
    known = (sides["community"] >= 0) & sides["topic"].between(0, model.topic_count - 1)
    if not known.all() or any(not 0 <= row < len(tagged.words) for rows in sides["words"] for row in rows):
        raise InputError(_OTHER_MODEL)
    return sides


def _mixtures_of_test(model: Model, sides: pd.DataFrame, given: csr_array | coo_array | None) -> csc_array:
    if given is not None:
        if given.shape != model.reported.mixtures.shape:
            raise InputError(_OTHER_MODEL)
        return given.tocsc()
    if (sides["as_sampled"] | sides["anywhere"] | (sides["subject"] != "")).all():
        return model.reported.mixtures.tocsc()
    from crossview.contrasts.mixtures import topic_word_mixtures

    return topic_word_mixtures(model, model.reported, Workers().cores).tocsc()


def _index_tokens(corpus: Corpus, rows: list[int]) -> csr_array:
    """Row w lists the tokens of word w in the modelled documents, as columns, with their documents as values."""
    tagged = corpus.tagged
    wanted = np.isin(np.arange(len(tagged.words)), rows)
    lengths = np.diff(tagged.document_start)
    tokens = np.flatnonzero(wanted[tagged.word_of_token] & np.repeat(corpus.document_is_modelled, lengths))
    documents = (np.searchsorted(tagged.document_start, tokens, side="right") - 1).astype(np.int32)
    return csr_array((documents, (tagged.word_of_token[tokens], tokens)), shape=(len(wanted), lengths.sum()))


def _memberships(model: Model, sides: pd.DataFrame, mixtures: csc_array) -> Iterator[tuple[Membership, pd.DataFrame]]:
    """The sides, grouped by the topic or subject that their tokens were counted in."""
    for topic, group in sides[sides["subject"] == ""].groupby("topic"):
        yield mixtures[:, [topic]].toarray().ravel().take, group
    subjects_of, words = cache(partial(Subjects, model)), model.corpus.tagged.words
    for (subject, dimensions), group in sides[sides["subject"] != ""].groupby(["subject", "dimensions"]):
        rows = _word_rows(subject)
        subjects = subjects_of(frozenset(words["language"].reindex(rows)), dimensions)
        if (noun := subjects.find(rows)) is None:
            raise InputError(_OTHER_MODEL)
        yield partial(subjects.membership, noun), group


def _counted_uses(model: Model, sides: pd.DataFrame, mixtures: csc_array, sampled: int) -> pd.DataFrame:
    """`side, token, document` of up to `sampled` of each side's counted tokens, in random order."""
    chain, community_of_document = model.reported, model.corpus.tagged.community_of_document
    index = _index_tokens(model.corpus, [row for rows in sides["words"] for row in rows])
    tokens, documents, start = index.indices, index.data, index.indptr
    community_of_use = community_of_document[documents]

    random = np.random.default_rng(0)
    nothing = np.empty(0, dtype=np.int64)
    chosen = [nothing] * len(sides)
    for membership, group in _memberships(model, sides, mixtures):
        for side, topic, community, words, count, as_sampled, anywhere, *_ in group.itertuples():
            own = (start[w] + np.flatnonzero(community_of_use[start[w] : start[w + 1]] == community) for w in words)
            uses = np.concatenate([nothing, *own])
            if as_sampled:
                uses = uses[chain.topic_of_token[tokens[uses]] == topic]
            if not anywhere:
                weight = membership(documents[uses])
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
    lines.insert(0, "id", tagged.documents["id"].take(shown["document"]).to_numpy())
    return lines.assign(side=shown["side"]).sort_index()


def cut_line(text: str, start: int, end: int, context: int = CONTEXT_CHARACTERS) -> tuple[str, str, str]:
    """`text[start:end]` between the whole words around it, on one line. An ellipsis marks where text is cut off."""
    left, right = text[max(0, start - context) : start], text[end : end + context]
    if start > context:
        left = "…" + left[left.find(" ") + 1 :]
    if end + context < len(text):
        right = right.rsplit(" ", 1)[0] + "…"
    # The bars keep the space, or the lack of one, on each side of the token.
    return " ".join(f"{left}|".split())[:-1], text[start:end], " ".join(f"|{right}".split())[1:]


def _label(tagged: TaggedCorpus, sides: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    names = np.array([community.name for community in tagged.communities], dtype=object)
    side = table["side"].to_numpy(dtype=int)
    labels = pd.DataFrame({"contrast": side // 2, "community": names[sides["community"].to_numpy()[side]]})
    return labels.join(table.drop(columns="side").reset_index(drop=True))
