"""Is a source's text, and each document of it, in the language that the user said?"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pycld2
import regex
from numpy.typing import NDArray

from crossview.errors import InputError
from crossview.reading import normalise_word
from crossview.reading.languages import has_word_list, language_name
from crossview.tagging.lexicon import SHIPPED_LANGUAGES, shipped_lexicon

_COMMONEST_WORDS = {
    "en": "the of and to in is that for it with was on you this are be have at not i my we a as do me no so",
    "es": "de la que el en y a los se del las un por con no una su para es al lo como más pero",
    "ru": "и в не на что с я он как а это по но из к у за от о для все так его же",
    "de": "der die und in den von zu das mit sich des auf für ist im dem nicht ein eine ich es auch",
    "fr": "de la le et les des en un du une que est pour qui dans par pas au sur il je à l d",
    "it": "di e il la che in a per un del non è le si con una i della da sono al nel",
    "nl": "de van een het en in is dat op te zijn met voor niet die aan er ik ook",
    "pt": "de a o que e do da em um para com não uma os no se na por mais as dos é ao",
    "uk": "і в у не на що з я він як а це та до але за від про для й його",
}
_MARKERS = {language: frozenset(words.split()) for language, words in _COMMONEST_WORDS.items()}
_SCRIPT = dict.fromkeys(_MARKERS, "Latin") | {"ru": "Cyrillic", "uk": "Cyrillic"}
_FEWEST_WORDS = 100
_MOST_TEXTS = 400
_SAMPLE_CHARACTERS = 100_000
_FEWEST_CHARACTERS = 80  # In less, names and slang pass for another language.
_OWN_PERCENT, _FOREIGN_PERCENT, _MOST_KNOWN = 20, 60, 0.6
_NOT_LANGUAGE = regex.compile(r"(?:https?:|www\.|[@#])\S*|[\p{Cc}\p{Cn}\p{Cs}]")
# A short post with one of these words is at least partly in the language, which spares most posts a closer look.
_TELLING_WORDS = {"en": "the|and|with|that|you|this|is|to|of|for", "es": "y|los|las|pero|por|con", "ru": "что|это"}
_SHORT_POST = 300
_CLD2_CODES = {"he": "iw", "nb": "no", "jv": "jw"}


def check_language(texts: Sequence[str], language: str, source: str) -> None:
    """Raise InputError if the texts are plainly in another language.

    It looks at a sample, and lets doubtful cases pass: under a hundred words, mixed languages, lists of keywords.
    """
    sampled = texts[:: len(texts) // _MOST_TEXTS + 1]
    sample = " ".join(text[: _SAMPLE_CHARACTERS // len(sampled)] for text in sampled)
    words = Counter(
        regex.findall(r"[\p{L}\p{M}]+", normalise_word(regex.sub(r"(?:https?:|www\.|[@#])\S*", "", sample)))
    )
    if words.total() < _FEWEST_WORDS:
        return
    found = max(_MARKERS, key=lambda other: _share(words, _MARKERS[other]))
    if found != language and _is_plainly(words, found, language):
        raise InputError(
            f"The text of {source} looks like {language_name(found)}, not {language_name(language)}. "
            "Check each source's language: are two of them swapped?"
        )
    script = _SCRIPT.get(language)
    if script and _share(words, frozenset(filter(regex.compile(rf"\p{{{script}}}").match, words))) < 0.05:
        raise InputError(
            f"The text of {source} is not in {language_name(language)}: hardly any of it is in {script} letters."
        )


def other_languages(texts: pa.Array, language: str) -> dict[int, str]:
    """The name of the language of each text that is plainly not in the stated one, by the text's place."""
    sizes: NDArray[np.integer] = pc.utf8_length(texts).to_numpy()
    doubtful = sizes >= _FEWEST_CHARACTERS
    if language in _TELLING_WORDS:
        told = pc.match_substring_regex(texts, f" (?:{_TELLING_WORDS[language]}) ").to_numpy(zero_copy_only=False)
        doubtful &= ~told | (sizes > _SHORT_POST)
    places = np.flatnonzero(doubtful)
    found = (_other_language(text, language) for text in texts.take(places).to_pylist())
    return {place: name for place, name in zip(places.tolist(), found, strict=True) if name}


def _other_language(text: str, language: str) -> str | None:
    if (code := _CLD2_CODES.get(language, language)) not in _detectable():
        return None
    with suppress(pycld2.error):  # Control characters, which the second look takes out.
        if pycld2.detect(text, isPlainText=True)[2][0][1] == code:
            return None
    words = _NOT_LANGUAGE.sub(" ", text)
    reliable, size, found = pycld2.detect(words, isPlainText=True, hintLanguage=code)
    (name, other, percent, _), own = found[0], sum(percent for _, each, percent, _ in found if each == code)
    plainly = reliable and size >= _FEWEST_CHARACTERS and percent >= _FOREIGN_PERCENT and own < _OWN_PERCENT
    if not (plainly and has_word_list(language)):
        return None
    # The shipped lists hold many of each other's words, so they are compared.
    most_known = _share_known(words, other) if other in SHIPPED_LANGUAGES else _MOST_KNOWN
    return name.title() if _share_known(words, language) < max(most_known, _MOST_KNOWN) else None


def _share_known(text: str, language: str) -> float:
    """CLD2 is misled by names and by close languages, so a word list must agree with it."""
    words = {normalise_word(word) for word in regex.findall(r"[\p{L}\p{M}]{3,}", text)}
    words = {word for word in words if word in text} or words  # Those in lower case are seldom names.
    if language in SHIPPED_LANGUAGES:
        known = sum(word in shipped_lexicon(language) for word in words)
    else:
        from simplemma import is_known

        known = sum(is_known(word, language) for word in words)
    return known / len(words) if words else 1


@cache
def _detectable() -> frozenset[str]:
    return frozenset(code for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES)


def _is_plainly(words: Counter[str], found: str, stated: str) -> bool:
    if stated in _MARKERS:
        theirs, ours = _MARKERS[found] - _MARKERS[stated], _MARKERS[stated] - _MARKERS[found]
        varied = len(theirs & words.keys()) >= 5
        return varied and _share(words, theirs) > max(0.06, 10 * _share(words, ours))
    if _share(words, _MARKERS[found]) < 0.15:
        return False
    # Neighbouring languages share their short words, so ask the full word lists, which take a second to load.
    from simplemma import is_known

    if not has_word_list(stated):
        return False
    ours, theirs = (frozenset(word for word in words if is_known(word, language)) for language in (stated, found))
    return _share(words, theirs - ours) > max(0.2, 10 * _share(words, ours - theirs))


def _share(words: Counter[str], among: frozenset[str]) -> float:
    return sum(words[word] for word in among) / words.total()
