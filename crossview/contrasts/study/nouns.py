"""Questions about nouns of the user's choice: the company that one keeps, and which of several each side prefers."""

import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import hstack

from crossview.contrasts.pairs import choose_pairs, languages_of
from crossview.contrasts.result import NOUN_CHOICE_COLUMNS, SKETCH_COLUMNS
from crossview.contrasts.settings import ContrastSettings
from crossview.contrasts.study.documents import Source, corpus_of
from crossview.contrasts.study.keywords import choice_rows
from crossview.contrasts.study.rates import SKETCH_MARGIN, Sides, corrected, each_pair, some_units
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

    A row is a word in one `relation`: `adjective`, `verb before` or `verb after`. Its rate is taken of the noun's
    `uses`. Words that are too rare to test have no p. Findings come first.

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
            first, *second = (names[language] for language in languages_of(corpus, sides.pair))
            if len(rows := _sketch_rows(sides, uses, company)):
                nouns = np.array([first, ", ".join(dict.fromkeys(filter(None, second)))])
                parts.append(rows.assign(noun=nouns[rows["side"]], versus_noun=nouns[1 - rows["side"]]))
    return corrected(parts or [pd.DataFrame()], corpus).reindex(columns=SKETCH_COLUMNS)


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
    return corrected(parts, corpus).reindex(columns=NOUN_CHOICE_COLUMNS)


def _listed(nouns: str | Sequence[str]) -> list[str]:
    return [noun for noun in (nouns.split(",") if isinstance(nouns, str) else nouns) if noun.strip()] or [""]


def _uses_in_each_language(corpus: Corpus, nouns: list[str]) -> tuple[Uses, dict[str, str]]:
    """The uses, and what the noun is called in each language that has it."""
    tagged = corpus.tagged
    language_of = np.array([tagged.languages.index(each.language) for each in tagged.communities])
    language_of, tokens = language_of[tagged.community_of_document], np.diff(tagged.document_start)
    sizes, named = np.maximum(np.bincount(language_of, tokens * corpus.document_is_modelled), 1), []

    def in_language(uses: Uses, language: int) -> Uses:
        return uses.take(corpus.document_is_modelled[uses.document] & (language_of[uses.document] == language))

    for noun in nouns:
        lemma, uses = _uses_of_noun(corpus, noun)
        rates = np.bincount(language_of[uses.document], minlength=len(sizes)) / sizes
        main = in_language(uses, int(rates.argmax()))
        for language, code in enumerate(tagged.languages):
            # A few quoted tokens of "debt" do not make it a word of Spanish, but a name is the same in both.
            if rates[language] >= rates.max() / 10 or (rates[language] and lemma in _translations(corpus, main, code)):
                named.append((language, lemma, in_language(uses, language)))
    given, has = _joined([uses for *_, uses in named]), {language for language, *_ in named}
    for language in set(range(len(sizes))) - has:
        if not (lemmas := _translations(corpus, given, tagged.languages[language])):
            log.warning(
                "%r has no known translation in %s. Name one after it, with a comma between them.",
                named[0][1],
                tagged.languages[language],
            )
        for lemma in lemmas:
            at = np.flatnonzero(
                (rows_spelt(tagged, lemma) & (tagged.words["pos"] != "VERB").to_numpy())[tagged.word_of_token]
            )
            named.append((language, lemma, in_language(uses_at(tagged, at, at), language)))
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


def _translations(corpus: Corpus, uses: Uses, language: str) -> list[str]:
    """The lemmas that take a tenth of these uses, and at least a quarter as many as the main translation does."""
    tagged, shares = corpus.tagged, corpus.shares
    whole = uses.last[uses.first == uses.last]
    taken = shares["share"] * np.bincount(tagged.word_of_token[whole], minlength=len(tagged.words))[shares["word"]]
    found = tagged.words.take(shares["translation"][taken > 0]).assign(taken=taken[taken > 0].to_numpy())
    found = found[(found["pos"] != "VERB") & (found["language"] == language)]
    by_lemma = found.groupby("word")["taken"].sum().sort_values(ascending=False)
    return by_lemma[(by_lemma >= by_lemma.max() / 4) & (by_lemma >= len(uses.last) / 10)].index.tolist()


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


def _sketch_rows(sides: Sides, uses: Uses, company: pd.DataFrame) -> pd.DataFrame:
    """Each use of the noun is a unit, within its document or cluster, and has a column for each relation and word."""
    whole, unit = make_units(sides.corpus, sides.pair), np.full(len(sides.corpus.tagged.documents), -1)
    unit[whole.document] = np.arange(len(whole.document))
    unit, words = unit[uses.document], len(sides.lexicon.testable)
    chosen = np.argsort(unit, kind="stable")[np.count_nonzero(unit < 0) :]
    if not len(chosen):
        return pd.DataFrame()
    columns = company["relation"] * words + company["row"]
    units = some_units(whole, unit[chosen], indicator(company["use"], columns, (len(unit), 3 * words))[chosen])
    relation, row = np.divmod(np.flatnonzero(units.totals.sum(axis=0) >= FEWEST_LISTED), words)
    terms, size = sides.word_terms(row), np.bincount(units.side, minlength=2)
    # Languages differ in word order and word classes, so a word's translations count in every relation.
    first, second = (
        hstack(
            [members.multiply(((relation == each) | (terms.direction == sign))[:, None]) for each in range(3)], "csr"
        )
        for members, sign in zip(terms.members, (-1, 1), strict=True)
    )
    rows = sides.compare(
        sides.balance(units, np.ones(len(chosen))), replace(terms, members=(first, second)), SKETCH_MARGIN
    )
    rows = rows.assign(
        relation=np.array(RELATIONS)[relation], uses=size[rows["side"]], versus_uses=size[1 - rows["side"]]
    )
    if terms.translated:
        rows["p"] = rows["p"].where(sides.lexicon.testable[row])
    return sides.describe(rows, terms, units.totals.reshape(2, 3, words).sum(axis=1))
