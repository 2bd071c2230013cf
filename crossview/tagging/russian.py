"""Russian readings, from pymorphy3's dictionary."""

from functools import cache
from typing import Any

import pymorphy3

from crossview.reading import normalise_word
from crossview.tagging.lexicon import Entry, Reading
from crossview.tagging.tokens import NAME, NUMBER, STOP

_MARKS = {STOP: "PUNCT.stop", NUMBER: "NUM", NAME: "PROPN", ",": "PUNCT.comma", '"': "PUNCT.quote"}
_CASES = {
    **dict.fromkeys(("nomn", "voct"), "n"),
    **dict.fromkeys(("gent", "gen2"), "g"),
    **dict.fromkeys(("accs", "acc2"), "a"),
    **dict.fromkeys(("loct", "loc2"), "l"),
    "datv": "d",
    "ablt": "i",
}
_PLAIN_STATES = {
    "VERB": "VERB.fin",
    "INFN": "VERB.inf",
    "GRND": "VERB.ger",
    "PRTS": "VERB.short",
    "ADJS": "ADJ.short",
    "COMP": "ADV",
    "ADVB": "ADV",
    "PRED": "ADV",
    "NUMR": "NUM",
    "NUMB": "NUM",
    "NPRO": "PRON",
    "CONJ": "SCONJ",
    "PRCL": "PART",
    "INTJ": "INTJ",
    "PREP": "ADP.g",
}
_NAMES = frozenset({"Name", "Surn", "Patr", "Geox", "Orgn", "Trad"})

# Prepositions are told apart by the cases that they govern. The rest are words that the dictionary also lists as
# rare nouns or verbs, or files under a different class than Universal Dependencies does.
_FUNCTION_WORDS = {
    "ADP.al": "в во на о об обо при",
    "ADP.ai": "за под над перед между через про сквозь",
    "ADP.d": "к ко по согласно благодаря вопреки",
    "ADP.gi": "с со",
    "ADP.g": "из у от до для без после из-за среди против около кроме",
    "CCONJ": "и а но или либо",
    "AUX": "был была было были будет будут буду будем быть бы есть",
    "PRON": "это то том тем всего всем все что чем кто я ее его их им",
    "ADV": "уже потом тоже еще более менее больше меньше много мало ранее раньше позже затем почти нет тут",
    "NUM": "один одна одно одного одной одном одну одним одному три",
    "X": "те тд тп др пр см ул ст им",
}
_ABBREVIATIONS = {"г": "год", "гг": "год", "млн": "миллион", "млрд": "миллиард", "тыс": "тысяча", "руб": "рубль"}


class RussianLexicon:
    def __init__(self) -> None:
        self._analyser = pymorphy3.MorphAnalyzer(result_type=None)
        fixed = {word: state for state, words in _FUNCTION_WORDS.items() for word in words.split()} | _MARKS
        self._fixed = {word: [Reading(state, 1.0, word)] for word, state in fixed.items()}
        self._fixed |= {word: [Reading("NOUN", 1.0, lemma)] for word, lemma in _ABBREVIATIONS.items()}

    def look_up(self, word: str) -> Entry:
        if word in self._fixed:
            return Entry(self._fixed[word], self._fixed[word], 0.01)
        if not "а" <= word[-1:] <= "я":
            is_word = any(map(str.isalpha, word))
            return Entry([Reading("X" if is_word else "PUNCT", 1.0, word)], [], 0.9)
        common: list[Reading] = []
        names: list[Reading] = []
        parses = self._analyser.parse(word)
        known = len(parses[0][4]) == 1 and type(parses[0][4][0][0]).__name__ == "DictionaryAnalyzer"
        for _, tag, lemma, probability, _ in parses:
            state, is_name = _state(tag)
            if state == "ADV" or (is_name and not known and "Surn" not in tag and word.endswith(_NO_ENDING)):
                lemma = word
            reading = Reading(state, probability + 0.002, normalise_word(lemma))
            (names if is_name else common).append(reading)
        if not known:
            # An unknown word with a capital is a name, whatever its ending suggests.
            nouns = [reading for reading in common if reading.state.startswith("NOUN")]
            guessed = [] if word.endswith(_NO_ENDING) else [_as_name(reading) for reading in nouns]
            adjectives = [reading for reading in common if reading.state.startswith("ADJ.") and "ск" in word[-5:]]
            return Entry(common or names, names or adjectives + guessed, 0.8)
        share = sum(reading.probability for reading in names) / sum(parse[3] + 0.002 for parse in parses)
        return Entry(common or names, names or common, min(max(share, 0.01), 0.99))


# Foreign names that end so are in the nominative, or do not decline.
_NO_ENDING = tuple("бвгджзклнпрстфцчшщьоэи")


def _as_name(reading: Reading) -> Reading:
    return reading._replace(state=reading.state.replace("NOUN", "PROPN"))


@cache
def _state(tag: Any) -> tuple[str, bool]:
    """The state for an OpenCorpora tag, and whether it is a name. Declined words carry case and number: `NOUN.gp`."""
    declined = f".{_CASES[str(tag.case)]}{'p' if 'plur' in tag else 's'}" if tag.case else ""
    pos = str(tag.POS)
    if pos == "NOUN":
        is_name = not _NAMES.isdisjoint(tag.grammemes)
        return ("PROPN" if is_name else "NOUN") + ("" if "Fixd" in tag else declined), is_name
    if pos == "ADJF":
        return ("DET" if "Apro" in tag else "ADJ") + (declined or ".ns"), False
    if pos == "PRTF":
        return "VERB" + (declined or ".ns"), False
    return _PLAIN_STATES.get(pos, "X"), False
