"""Making one token of each phrase: those that the user lists or joins with underscores, and those that are found."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from crossview.corpus.collocations import find_collocations
from crossview.corpus.spans import find_spans, one_spelling, text_keys
from crossview.corpus.tagged import TaggedCorpus
from crossview.corpus.tokens import token_positions
from crossview.errors import InputError
from crossview.progress import log
from crossview.reading import normalise_word
from crossview.storage import load_arrays, save_arrays, write_csv
from crossview.storage.corpus_files import load_arrow, save_arrow

MAX_PHRASES = 100_000
_PATTERNS, _PARTS = "corpus/phrases.arrow", "corpus/phrase_parts.npz"
_TOKEN_ARRAYS = ("word_of_token", "offset_of_token", "length_of_token")
_ORIGINS = ("listed", "underscores", "found")


class Joined(NamedTuple):
    """A corpus with its phrases joined.

    Attributes:
        patterns: `language, pattern, phrase, origin, dice`: the words that were looked for, in order of precedence.
        table: `language, phrase, pos, origin, tokens, dice` of each phrase that occurs.
        parts: The tokens that the phrases replaced, with their places.
    """

    tagged: TaggedCorpus
    patterns: pd.DataFrame
    table: pd.DataFrame
    parts: dict[str, NDArray[np.integer]]

    def report(self, folder: Path) -> dict[str, int]:
        """Store the phrases, tell the user of them, and return their numbers for run.json."""
        save_arrow(folder / _PATTERNS, pa.table(dict(self.patterns.items())))
        save_arrays(folder / _PARTS, self.parts)
        write_csv(self.table.round(3), folder / "phrases.csv")
        if len(self.table):
            found = (self.table["origin"] == "found").any()
            log.info(
                "Joined %s phrases (%s), listed in phrases.csv%s.",
                f"{len(self.table):,}",
                ", ".join(self.table.nlargest(3, "tokens")["phrase"]),
                "; --phrases none finds none" if found else "",
            )
        listed = self.patterns["phrase"][self.patterns["origin"] == "listed"].drop_duplicates()
        unused = listed[~np.isin(text_keys(listed.tolist()), text_keys(self.table["phrase"].tolist()))]
        if len(unused):
            log.warning("%s of your phrases were joined nowhere: %s.", f"{len(unused):,}", ", ".join(unused.head(10)))
        counts = {origin: int((self.table["origin"] == origin).sum()) for origin in _ORIGINS}
        return counts | {"tokens": int(self.table["tokens"].sum())}


def listed_phrases(lines: Iterable[str]) -> tuple[str, ...]:
    """The user's phrases, in lower case and with single spaces."""
    spelt = {" ".join(normalise_word(line).replace("_", " ").split()) for line in lines}
    if len(spelt) > MAX_PHRASES:
        raise InputError(f"There are {len(spelt):,} phrases; the limit is {MAX_PHRASES:,}.")
    # A single word, such as a column's heading, has nothing to join.
    phrases = sorted(phrase for phrase in spelt if not phrase.isalnum() and any(map(str.isalnum, phrase)))
    if not phrases:
        raise InputError("--phrases names no phrase. Give one on each line, such as: climate change")
    return tuple(phrases)


def join_phrases(
    tagged: TaggedCorpus, is_running_text: NDArray[np.bool_], counted: NDArray[np.bool_], listed: Iterable[str]
) -> Joined:
    """Join the `listed` phrases, words with underscores between them, and the collocations of `counted` documents."""
    longest_first = sorted(listed, key=lambda phrase: -len(phrase.split()))
    rows: list[tuple[Any, ...]] = [
        (code, each, each, "listed", np.nan) for each in longest_first for code in tagged.languages
    ]
    # Ready lists cannot be joined, and would differ from running text that was.
    language = np.array([community.language for community in tagged.communities])
    has_lists = np.isin(language, language[np.unique(tagged.community_of_document[~is_running_text])])
    counted = counted & ~has_lists[tagged.community_of_document]
    if counted.any():
        for code, phrase, lemmas, dice in find_collocations(tagged, counted).itertuples(index=False):
            rows += [(code, pattern, phrase, "found", dice) for pattern in (phrase, lemmas)]
    rows = [(code, each, *rest) for code, text, *rest in rows for each in (text, one_spelling(text, code))]
    patterns = pd.DataFrame(rows, columns=["language", "pattern", "phrase", "origin", "dice"])
    return _join(tagged, patterns.drop_duplicates(["language", "pattern"], ignore_index=True), is_running_text)


def with_stored_phrases(tagged: TaggedCorpus, is_running_text: NDArray[np.bool_], run: Path) -> TaggedCorpus:
    """New documents, joined as a run's were."""
    if not (run / _PATTERNS).exists():
        return tagged
    return _join(tagged, load_arrow(run / _PATTERNS).to_pandas(ignore_metadata=True), is_running_text).tagged


def without_phrases(stored: TaggedCorpus, run: Path) -> TaggedCorpus:
    """A run's corpus as it was before `join_phrases`."""
    if not (run / _PARTS).exists():
        return stored
    parts = load_arrays(run / _PARTS)
    before = parts["place"] - np.arange(len(parts["place"]))
    arrays: dict[str, Any] = {
        name: np.insert(np.delete(getattr(stored, name), parts["joined"]), before, parts[name])
        for name in _TOKEN_ARRAYS
    }
    return replace(stored, words=stored.words.head(parts["words"][0]), document_start=parts["document_start"], **arrays)


def _join(tagged: TaggedCorpus, patterns: pd.DataFrame, searched: NDArray[np.bool_]) -> Joined:
    spans = find_spans(tagged, patterns, searched)
    first, sizes = spans["first"].to_numpy(), (spans["stop"] - spans["first"]).to_numpy()
    places = token_positions(first, sizes)
    phrase, table = _name(tagged, spans, patterns)
    words, row = _with_rows(tagged.words, _classify(tagged, table, phrase, tagged.word_of_token[places], sizes))
    table = table.assign(phrase=words["word"].array[row], pos=words["pos"].array[row], tokens=np.bincount(phrase))
    table = table.sort_values(["language", "tokens", "phrase"], ascending=[True, False, True], ignore_index=True)

    rest = token_positions(first + 1, sizes - 1)
    joined = first - np.searchsorted(rest, first)
    parts = {name: getattr(tagged, name)[places] for name in _TOKEN_ARRAYS}
    parts |= {"place": places, "joined": joined, "document_start": tagged.document_start}
    parts["words"] = np.array([len(tagged.words)])
    arrays: dict[str, Any] = {name: np.delete(getattr(tagged, name), rest) for name in _TOKEN_ARRAYS}
    for name, values in zip(_TOKEN_ARRAYS, (row[phrase], spans["start"], spans["end"] - spans["start"]), strict=True):
        arrays[name][joined] = values
    start = tagged.document_start - np.searchsorted(rest, tagged.document_start)
    columns = ["language", "phrase", "pos", "origin", "tokens", "dice"]
    return Joined(replace(tagged, words=words, document_start=start, **arrays), patterns, table[columns], parts)


def _name(tagged: TaggedCorpus, spans: pd.DataFrame, patterns: pd.DataFrame) -> tuple[NDArray[np.int64], pd.DataFrame]:
    """Each span's phrase, and their `language, phrase, origin, dice, key`. Spellings of one phrase share a `key`."""
    written: dict[tuple[str, str], int] = {}
    number, current, text = spans["pattern"].to_numpy(copy=True), -1, ""
    for span, document, start, end in spans.loc[number < 0, ["document", "start", "end"]].itertuples():
        if document != current:
            current, text = document, tagged.texts[document].as_py()
        language = tagged.communities[tagged.community_of_document[document]].language
        number[span] = len(patterns) + written.setdefault((language, normalise_word(text[start:end])), len(written))
    underscored = pd.DataFrame(list(written), columns=["language", "phrase"]).assign(origin="underscores", dice=np.nan)
    number, used = pd.factorize(number, sort=True)
    table = pd.concat([patterns, underscored], ignore_index=True).take(used)
    table["key"] = _phrase_keys(table["phrase"], table["language"])
    table.loc[table["origin"].eq("found") & table["phrase"].map(lambda each: "_" in each), "origin"] = "underscores"
    phrase = table.groupby(["language", "key"], sort=False).ngroup().to_numpy()
    return phrase[number], table.drop_duplicates(["language", "key"], ignore_index=True)


def _phrase_keys(phrases: pd.Series, languages: pd.Series) -> NDArray[np.int64]:
    pairs = zip(phrases.tolist(), languages.tolist(), strict=True)
    return text_keys([one_spelling(phrase.replace("_", " "), language) for phrase, language in pairs])


def _classify(
    tagged: TaggedCorpus,
    table: pd.DataFrame,
    phrase: NDArray[np.int64],
    rows: NDArray[np.int32],
    sizes: NDArray[np.int64],
) -> pd.DataFrame:
    """Add `pos, kind, name_share`, given the word of each token in the spans.

    A phrase is a noun or a name. Only the user's can be a perspective word, as "rein in" and "take office" are.
    """
    words, opening = tagged.words, np.cumsum(sizes) - sizes

    def share(marked: pd.Series, combine: np.ufunc) -> NDArray[np.float64]:
        return np.bincount(phrase, combine.reduceat(marked.to_numpy()[rows], opening)) / np.bincount(phrase)

    openers = pd.DataFrame({"phrase": phrase, "row": rows[opening]}).value_counts().reset_index()
    opener = words.take(openers.drop_duplicates("phrase").sort_values("phrase")["row"]).reset_index(drop=True)
    first_word = np.array([each.replace("_", " ").partition(" ")[0] for each in table["phrase"]], object)
    # "working class" opens with a verb too, but not in its dictionary form.
    is_verb = (opener["pos"] == "VERB") & (opener["word"].to_numpy() == first_word)
    like_opener = (is_verb | (share(words["kind"] == "topic", np.logical_or) < 0.5)) & (table["origin"] != "found")
    names = share(words["pos"] == "PROPN", np.logical_and)
    return table.assign(
        pos=np.where(like_opener, opener["pos"], np.where(names > 0.5, "PROPN", "NOUN")),
        kind=np.where(like_opener, opener["kind"], "topic"),
        name_share=names,
    )


def _with_rows(words: pd.DataFrame, table: pd.DataFrame) -> tuple[pd.DataFrame, NDArray[np.int64]]:
    """The words with the phrases that they lack added at the end, and each phrase's row."""
    known = words.loc[~words["word"].str.isalpha(), ["language", "word"]].reset_index(names="row")
    known = known.assign(key=_phrase_keys(known["word"], known["language"])).drop_duplicates(["language", "key"])
    row = table[["language", "key"]].astype({"language": str}).merge(known, how="left", on=["language", "key"])["row"]
    new = table[row.isna()].rename(columns={"phrase": "word"})
    new = new[words.columns.intersection(new.columns)]
    row = row.fillna(len(words) + row.isna().cumsum() - 1)
    return pd.concat([words, new.astype(words.dtypes[new.columns])], ignore_index=True), row.to_numpy(np.int64)
