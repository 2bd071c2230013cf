"""Links between the words of two languages: the dictionaries', with names put right.

Dictionaries list few names, and hold common nouns that are spelt like names. Without an encoder, Obama would link
to nothing, and Trump to "triunfo".
"""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crossview.corpus.tagged import TaggedCorpus
from crossview.dictionaries.links import link_words, rank_links

LINK_COLUMNS = {"first": "int32", "second": "int32", "weight": "float64", "first_rank": "int32", "second_rank": "int32"}
_MOSTLY, _NEARLY_ALWAYS = 0.5, 0.9
# Below any dictionary pair, so that Russia's main translation is Rusia even where Spanish quotes "Russia Today".
_ALIKE_SCORE = 1.0

# A capitalised common noun keeps its article (el Gobierno, a Republican, on Monday), and a person's name has none.
_ARTICLES = {
    "en": "the a an on",
    "es": "el la los las del al un una su",
    "ca": "el la els les del al l",
    "pt": "o a os as do da dos das ao no na pelo pela",
    "fr": "le la les l du des au aux",
    "it": "il lo la i gli le l del della dell al alla nel nella",
    "nl": "de het",
    "de": "der die das dem den des im zum zur",
}
_USES_TO_READ = 30
_SHARE_WITH_ARTICLE = 0.3

_LATIN = "a b v g d e zh z i i k l m n o p r s t u f kh ts ch sh shch _ i _ e iu ia".replace("_", "").split(" ")
_FROM_CYRILLIC = str.maketrans(dict(zip("абвгдежзийклмнопрстуфхцчшщъыьэюя", _LATIN, strict=True)))
_SAME_SOUND = (
    ("ph", "f"),
    ("dzh|dj", "j"),
    ("kh|(?<![cszk])h", ""),
    ("c(?!h)|q", "k"),
    ("x", "ks"),
    ("w", "v"),
    ("y", "i"),
)


def no_links() -> pd.DataFrame:
    return pd.DataFrame(columns=list(LINK_COLUMNS)).astype(LINK_COLUMNS)


def link_table(*parts: pd.DataFrame) -> pd.DataFrame:
    """Ranked pairs as one table, in the form of `Corpus.translations`."""
    table = pd.concat([part[list(LINK_COLUMNS)].astype(LINK_COLUMNS) for part in parts or [no_links()]])
    return table.sort_values(["first", "first_rank"], ignore_index=True)


def link_languages(
    tagged: TaggedCorpus, languages: tuple[str, str], pairs: pd.DataFrame, link_names: bool
) -> pd.DataFrame:
    """The dictionaries' pairs among the corpus's words of two languages, ranked."""
    tokens = tagged.count_tokens()
    words = tagged.words.assign(tokens=tokens)
    if "name_share" not in words:
        words["name_share"] = (words["pos"] == "PROPN").astype(float)
    alike = None
    if link_names:
        alike = pd.concat([_spelt_alike(words, pairs, languages), _place_adjectives(pairs, languages, words)])
    links = link_words(pairs, tagged.words, languages, tokens, alike)
    if link_names:
        links = rank_links(links[~_name_as_common_noun(tagged, words, links)], tokens)
    return links


def _place_adjectives(pairs: pd.DataFrame, languages: tuple[str, ...], words: pd.DataFrame) -> pd.DataFrame:
    """Dictionaries list Russian and российский as adjectives, and here they are names."""
    found = pairs[pairs["pos"] == "ADJ"]
    for side, language in zip(("first", "second"), languages, strict=True):
        found = found[found[side].isin(words["word"][(words["language"] == language) & (words["pos"] == "PROPN")])]
    return found[["first", "second", "score"]].assign(pos="PROPN")


def _spelt_alike(words: pd.DataFrame, pairs: pd.DataFrame, languages: tuple[str, ...]) -> pd.DataFrame:
    """Pairs of names, and loan words such as Brexit. Words that the dictionaries know may be false friends."""
    sides = []
    for side, language in zip(("first", "second"), languages, strict=True):
        own = words[(words["language"] == language) & (words["kind"] == "topic")]
        own = own.sort_values("tokens", ascending=False, kind="stable")
        sides.append(own.assign(name=own["name_share"] >= _MOSTLY, listed=own["word"].isin(pairs[side].unique())))
    same = _with_equal_key(sides, _without_accents)
    loan = ~(same["listed_x"] & same["listed_y"]) & (same["key"].str.len() >= 4)
    found = [same[loan | (same["name_x"] & same["name_y"] & (same["key"].str.len() >= 2))]]

    cyrillic = [side["word"].str.contains("[а-я]") for side in sides]
    uses_cyrillic = [flags.mean() > 0.5 for flags in cyrillic]
    if uses_cyrillic[0] != uses_cyrillic[1]:
        listed_names = pairs[pairs["pos"] == "PROPN"]
        names = [
            own[own["name"] & (own["tokens"] >= 2) & (flags == usual) & ~own["word"].isin(listed_names[side])]
            for own, side, flags, usual in zip(sides, ("first", "second"), cyrillic, uses_cyrillic, strict=True)
        ]
        found += _transliterations(names)
    alike = pd.concat(found)[["word_x", "word_y"]].drop_duplicates()
    return alike.set_axis(["first", "second"], axis=1).assign(pos="PROPN", score=_ALIKE_SCORE)


def _transliterations(names: list[pd.DataFrame]) -> list[pd.DataFrame]:
    exact = _with_equal_key(names, _sound)
    exact = exact[exact["key"].str.len() >= 3]
    loose = _with_equal_key(names, _consonants)
    as_long = (loose["word_x"].str.len() - loose["word_y"].str.len()).abs() <= 1
    unmatched = ~loose["word_x"].isin(exact["word_x"]) & ~loose["word_y"].isin(exact["word_y"])
    return [exact, loose[(loose["key"].str.len() >= 4) & as_long & unmatched]]


def _with_equal_key(sides: list[pd.DataFrame], key: Callable[[str], str]) -> pd.DataFrame:
    """Only the commonest word of each key is matched."""
    first, second = (
        side.assign(key=pd.array([key(word) for word in side["word"].tolist()], "string")).drop_duplicates("key")
        for side in sides
    )
    return first.merge(second, on="key")


def _without_accents(word: str) -> str:
    return word if word.isascii() else re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))


def _sound(word: str) -> str:
    """The same for Clinton and Клинтон."""
    word = _without_accents(word.translate(_FROM_CYRILLIC))
    for spelling, sound in _SAME_SOUND:
        word = re.sub(spelling, sound, word)
    return re.sub(r"(.)\1+", r"\1", word)


def _consonants(word: str) -> str:
    """The same for Trump and Трамп, whose vowels follow the sound and not the spelling."""
    return re.sub("(?<=.)[aeiou]", "", _sound(word))


def _name_as_common_noun(tagged: TaggedCorpus, words: pd.DataFrame, links: pd.DataFrame) -> NDArray[np.bool_]:
    """The links that join a name to an ordinary word through a common-noun sense."""
    ends = links[["first", "second"]].to_numpy(np.int64)
    share = words["name_share"].to_numpy()[ends]
    open_to_doubt = ((links["pos"] != "PROPN") & ~links["by_user"]).to_numpy()
    suspect = (share >= _NEARLY_ALWAYS) & (share[:, ::-1] < _MOSTLY) & open_to_doubt[:, None]
    is_suspect = np.zeros(len(words), np.bool_)
    is_suspect[ends[suspect]] = True
    return (suspect & ~_takes_article(tagged, is_suspect)[ends]).any(axis=1)


def _takes_article(tagged: TaggedCorpus, asked: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Read the word before each of a few uses, spread over the corpus, of each word that is asked about."""
    tokens = np.flatnonzero(asked[tagged.word_of_token])
    uses = pd.DataFrame({"word": tagged.word_of_token[tokens], "offset": tagged.offset_of_token[tokens]})
    uses["document"] = np.searchsorted(tagged.document_start, tokens, side="right") - 1
    by_word = uses.groupby("word")
    uses = uses[by_word.cumcount() % (1 + by_word["word"].transform("size") // _USES_TO_READ) == 0]
    articles = [set(_ARTICLES.get(community.language, "").split()) for community in tagged.communities]
    margin, current, text = np.zeros(len(asked)), -1, ""
    for word, offset, document in uses.to_numpy().tolist():
        if document != current:
            current, text = document, tagged.texts[document].as_py()
        before = re.findall(r"\w+", text[max(0, offset - 20) : offset].lower())
        has_article = bool(before) and before[-1] in articles[tagged.community_of_document[document]]
        margin[word] += has_article - _SHARE_WITH_ARTICLE
    return margin > 0
