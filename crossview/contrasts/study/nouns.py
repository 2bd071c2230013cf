"""Questions about nouns of the user's choice: the company that one keeps, and which of several each side prefers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crossview.contrasts.pairs import choose_pairs
from crossview.contrasts.result import NOUN_CHOICE_COLUMNS, SKETCH_COLUMNS
from crossview.contrasts.settings import ContrastSettings
from crossview.contrasts.study.documents import Source, corpus_of
from crossview.contrasts.study.keywords import choice_rows
from crossview.contrasts.study.rates import Sides, corrected, each_pair, some_units
from crossview.contrasts.study.uses import Uses, find_uses, rows_spelt, spell, texts_of, uses_at
from crossview.contrasts.terms import indicator
from crossview.contrasts.units import make_units
from crossview.corpus.prepared import Corpus
from crossview.corpus.tagged import TaggedCorpus
from crossview.errors import InputError
from crossview.progress import log

RELATIONS = ("adjective", "verb before", "verb after")
FEWEST_LISTED = 2
_MOST_MODIFIERS = 3
# Up to three small words, as in "rein in the debt", and no punctuation or line break.
_SAME_CLAUSE = re.compile(r"(?:['’]\w{1,2})?(?:[ \xa0]+\w[\w'’-]*){0,3}[ \xa0]+")
_JOINED = re.compile(r"[ \xa0]+|-")


def sketch(run: Source, noun: str | Sequence[str], *, pairs: Iterable[Sequence[str]] | None = None) -> pd.DataFrame:
    """The adjectives and verbs that go with a noun or phrase, and which of them one community uses more with it.

    A row is a word in one `relation`: `adjective`, `verb before` or `verb after`. Its rate is taken of the noun's `uses`.
    Words that are too rare to test have no p. Findings come first.

    Args:
        run: A run folder, a `Model` or a `Corpus`.
        noun: In a language that does not have it, its main translations stand for it. Several nouns, as a list or with
            commas between them, count as one; that is also how to choose the translations.

    Example:
        >>> sketch("news", "refugee").query("q <= 0.05")
    """
    corpus, settings = corpus_of(run), ContrastSettings()
    chosen, tagged = choose_pairs(corpus, pairs), corpus.tagged
    uses, names = _uses_in_each_language(corpus, _listed(noun))
    company, parts = _company(tagged, uses), []
    with ThreadPoolExecutor(1) as pool:
        for sides in each_pair(corpus, chosen, None, settings, pool):
            nouns = np.array([names.get(tagged.communities[community].language, "") for community in sides.pair])
            for rows in _sketch_rows(sides, uses, company):
                parts.append(rows.assign(noun=nouns[rows["side"]], versus_noun=nouns[1 - rows["side"]]))
    return corrected(parts or [pd.DataFrame()], corpus, settings).reindex(columns=SKETCH_COLUMNS)


def noun_choice(
    run: Source, nouns: str | Sequence[str], *, pairs: Iterable[Sequence[str]] | None = None
) -> pd.DataFrame:
    """Which of these nouns, all in one language, each community prefers. The columns are those of noun_choice.csv.

    Example:
        >>> noun_choice("news", ["migrant", "refugee", "immigrant"])
    """
    corpus, settings, listed = corpus_of(run), ContrastSettings(), dict.fromkeys(map(spell, _listed(nouns)))
    words, tokens = corpus.tagged.words, corpus.tagged.count_tokens(corpus.document_is_modelled)
    found = words.assign(tokens=tokens)[words["word"].isin(list(listed)) & (words["kind"] == "topic") & (tokens > 0)]
    if len(found):
        found = found[found["language"] == found.groupby("language")["tokens"].sum().idxmax()]
    if missing := [word for word in listed if word not in set(found["word"])]:
        raise InputError(f"{missing[0]!r} is not a noun of this corpus, or not in the others' language. Give lemmas.")
    if len(listed) < 2:
        raise InputError("A choice needs at least two nouns.")
    with ThreadPoolExecutor(1) as pool:
        every = each_pair(corpus, choose_pairs(corpus, pairs), None, settings, pool)
        parts = [choice_rows(sides, make_units(corpus, sides.pair), [found.index.to_numpy()]) for sides in every]
    return corrected(parts, corpus, settings).reindex(columns=NOUN_CHOICE_COLUMNS)


def _listed(nouns: str | Sequence[str]) -> list[str]:
    return [noun for noun in (nouns.split(",") if isinstance(nouns, str) else nouns) if noun.strip()] or [""]


def _uses_in_each_language(corpus: Corpus, nouns: list[str]) -> tuple[Uses, dict[str, str]]:
    """The uses, and what the noun is called in each language that has it."""
    tagged = corpus.tagged
    language_of = np.array([tagged.languages.index(each.language) for each in tagged.communities])
    language_of, tokens = language_of[tagged.community_of_document], np.diff(tagged.document_start)
    sizes, named = np.maximum(np.bincount(language_of, tokens * corpus.document_is_modelled), 1), []
    for noun in nouns:
        lemma, uses = _uses_of_noun(corpus, noun)
        rates = np.bincount(language_of[uses.document], minlength=len(sizes)) / sizes
        # A few quoted tokens of "debt" do not make it a word of Spanish, but a name is the same in both.
        spelt_alike = rates >= rates.max() / 10
        if not spelt_alike.all():
            spelt_alike |= (rates > 0) & (
                lemma in _translations(corpus, uses.take(spelt_alike[language_of[uses.document]]))[0]
            )
        named += [(each, lemma, uses.take(language_of[uses.document] == each)) for each in np.flatnonzero(spelt_alike)]
    if len(tagged.languages) == 2 and len({language for language, *_ in named}) == 1:
        other = 1 - named[0][0]
        for lemma, rows in zip(*_translations(corpus, _joined([uses for *_, uses in named])), strict=True):
            at = np.flatnonzero(rows[tagged.word_of_token])
            uses = uses_at(tagged, at, at)
            named.append((other, lemma, uses.take(corpus.document_is_modelled[uses.document])))
        if named[-1][0] != other:
            log.warning("No translation of %r is known. Name one after it, with a comma between them.", named[0][1])
    names = {
        code: ", ".join(dict.fromkeys(lemma for language, lemma, _ in named if language == number))
        for number, code in enumerate(tagged.languages)
    }
    return _joined([uses for *_, uses in named]), names


def _joined(parts: list[Uses]) -> Uses:
    uses = Uses(*map(np.concatenate, zip(*parts, strict=True)))
    return uses.take(np.unique(uses.last, return_index=True)[1])


def _uses_of_noun(corpus: Corpus, noun: str) -> tuple[str, Uses]:
    """A form such as "refugees" stands for its lemma. Taggers take many a noun for an adjective, so those count too."""
    tagged, lemma, uses = corpus.tagged, spell(noun), find_uses(corpus, noun)
    uses = uses.take(uses.first <= uses.last)
    rows = tagged.word_of_token[uses.last]
    if not len(rows):
        raise InputError(f"{noun.strip()!r} is not a noun of this corpus. `crossview concordance` finds any word.")
    usual = tagged.words["word"].iat[np.bincount(rows).argmax()]
    if " " not in lemma + usual and usual != lemma and not rows_spelt(tagged, lemma)[rows].mean() > 0.5:
        lemma, uses = usual, _joined([uses, find_uses(corpus, usual)])
        uses = uses.take(uses.first <= uses.last)
        rows = tagged.word_of_token[uses.last]
    kinds = tagged.words[["kind", "pos"]].take(rows)
    if not (kinds["kind"] == "topic").any() and " " not in lemma:
        raise InputError(
            f"{noun.strip()!r} is not tagged as a noun in this corpus. `crossview concordance` finds any word."
        )
    return lemma, uses.take((kinds["pos"] != "VERB").to_numpy() | (" " in lemma))


def _translations(corpus: Corpus, uses: Uses) -> tuple[list[str], list[NDArray[np.bool_]]]:
    """The lemmas that take at least a quarter as much of these uses as the main translation does, and their rows."""
    tagged, shares = corpus.tagged, corpus.shares
    whole = uses.last[uses.first == uses.last]
    taken = shares["share"] * np.bincount(tagged.word_of_token[whole], minlength=len(tagged.words))[shares["word"]]
    found = tagged.words.take(shares["translation"][taken > 0]).assign(taken=taken[taken > 0].to_numpy())
    by_lemma = found[found["pos"] != "VERB"].groupby(["language", "word"])["taken"].sum().sort_values(ascending=False)
    main = by_lemma[(by_lemma >= by_lemma.max() / 4) & (by_lemma >= len(uses.last) / 10)].index
    usable = (tagged.words["pos"] != "VERB").to_numpy()
    rows = [rows_spelt(tagged, word) & usable & (tagged.words["language"] == code).to_numpy() for code, word in main]
    return [word for _, word in main], rows


def _company(tagged: TaggedCorpus, uses: Uses) -> pd.DataFrame:
    """`use, relation, row` for each adjective joined to a use, and the nearest verb of its clause on each side."""
    tags, found = tagged.words["pos"].to_numpy(object), []
    word, offset, length = tagged.word_of_token, tagged.offset_of_token, tagged.length_of_token
    for use, (text, document, start, end, first, last) in enumerate(
        zip(texts_of(tagged, uses.document), *(column.tolist() for column in uses), strict=True)
    ):
        before = range(first - 1, tagged.document_start[document] - 1, -1)
        after = range(last + 1, tagged.document_start[document + 1])
        for relation, tokens, edge in ((1, before, start), (2, after, end)):
            for token in tokens[: _MOST_MODIFIERS + 1]:
                begins, tag = int(offset[token]), tags[word[token]]
                ends = begins + int(length[token])
                gap, edge = (text[ends:edge], begins) if relation == 1 else (text[edge:begins], ends)
                if tag == "VERB" and _SAME_CLAUSE.fullmatch(gap):
                    found.append((use, relation, word[token]))
                # In "the refugee camp closed", the verb is the camp's.
                if tag == "VERB" or not _JOINED.fullmatch(gap) or (relation == 2 and tag == "NOUN"):
                    break
                if tag == "ADJ":
                    found.append((use, 0, word[token]))
    return pd.DataFrame(np.array(found, np.int64).reshape(-1, 3), columns=["use", "relation", "row"])


def _sketch_rows(sides: Sides, uses: Uses, company: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Each use of the noun is a unit, within its document or cluster."""
    whole, unit = make_units(sides.corpus, sides.pair), np.full(len(sides.corpus.tagged.documents), -1)
    unit[whole.document] = np.arange(len(whole.document))
    unit, translatable = unit[uses.document], sides.translatable()
    chosen = np.argsort(unit, kind="stable")[np.count_nonzero(unit < 0) :]
    for number, relation in enumerate(RELATIONS if len(chosen) else ()):
        own = company[company["relation"] == number]
        tokens = indicator(own["use"], own["row"], (len(uses.document), len(translatable)))[chosen]
        units = some_units(whole, unit[chosen], tokens)
        words = np.flatnonzero(units.totals.sum(axis=0) >= FEWEST_LISTED)
        terms, size = sides.word_terms(words), np.bincount(units.side, minlength=2)
        rows = pd.DataFrame(sides.compare(units, np.ones(len(chosen)), terms))
        rows["p"] = rows["p"].where(translatable[words])
        rows = sides.describe(rows[rows["own"]], terms, units.totals)
        yield rows.assign(relation=relation, uses=size[rows["side"]], versus_uses=size[1 - rows["side"]])
