"""Russian readings, from pymorphy3's dictionary."""

from functools import cache

import pymorphy3
from pymorphy3.units import DictionaryAnalyzer

from crossview.tagging.batch import LONGEST_WORD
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
    "COMP": "ADJ.short",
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
    "PRON": "это то том тем всего всем все что чем кто я ее его их им нем",
    "ADV": "уже потом тоже еще более менее больше меньше много мало ранее раньше позже затем почти нет тут",
    "NUM": "один одна одно одного одной одном одну одним одному три",
    "X": "те тд тп др пр см ул ст вв кв",
}
_ABBREVIATIONS = {
    **{"г": "год", "гг": "год", "тыс": "тысяча", "млн": "миллион", "млрд": "миллиард", "трлн": "триллион"},
    **{"руб": "рубль", "долл": "доллар", "км": "километр", "кг": "килограмм"},
}
# The dictionary's normal forms that are not the usual headwords.
_HEADWORDS = {"деньга": "деньги", "счастие": "счастье", "варение": "варенье", "воскресение": "воскресенье"}
# Rare words whose forms coincide with those of a common one: нашли is from найти, not from наслать.
_RARE = (
    "больший основный родный личной честной подводной временной языковый ценовый запасный меря десятка кома кода "
    "риска парка счеты порты плея вечеря лагер финна ставок компонента ворот трибун выслать наслать услать "
    "прислать переслать подослать дослать слать попалить отдалить помять умести велеть намерить"
)
_RARE_LEMMAS = frozenset(_RARE.split())
# Foreign names that end so are in the nominative, or do not decline.
_NO_ENDING = tuple("бвгджзклнпрстфцчшщьоэи")


class RussianLexicon:
    def __init__(self) -> None:
        self._analyser = pymorphy3.MorphAnalyzer(result_type=None)
        fixed = dict.fromkeys("бгдежзлмнпртфхцчшщэю", "X")
        fixed |= {word: state for state, words in _FUNCTION_WORDS.items() for word in words.split()} | _MARKS
        self._fixed = {word: [Reading(state, 1.0, word)] for word, state in fixed.items()}
        self._fixed |= {word: [Reading("NOUN", 1.0, lemma)] for word, lemma in _ABBREVIATIONS.items()}

    def look_up(self, word: str) -> Entry:
        if word in self._fixed:
            return Entry(self._fixed[word], self._fixed[word], 0.01)
        if not word.strip("ivx"):  # centuries and monarchs
            return Entry([Reading("NUM", 1.0, word)], [Reading("NUM", 1.0, word)], 0.01)
        if not "а" <= word[-1:] <= "я" or len(word) > LONGEST_WORD:
            return Entry([Reading("X" if any(map(str.isalpha, word)) else "PUNCT", 1.0, word)], [], 0.9)
        common: list[Reading] = []
        names: list[Reading] = []
        parses = self._analyser.parse(word)
        for _, tag, normal_form, score, _ in parses:
            state, is_name, weight = _describe(str(tag))
            lemma = word if state == "ADV" else normal_form.replace("ё", "е")
            # The dictionary's scores come from a small corpus, so they are softened, and none is zero.
            probability = (score + 0.002) ** 0.7 * weight * (0.05 if lemma in _RARE_LEMMAS else 1)
            if lemma == "данный":
                state = state.replace("DET", "ADJ")
            (names if is_name else common).append(Reading(state, probability, _HEADWORDS.get(lemma, lemma)))
            if str(tag).startswith("COMP"):  # быстрее: faster, or more quickly
                common.append(Reading("ADV", probability, word))
        methods = parses[0][4]
        if len(methods) > 1 or not isinstance(methods[0][0], DictionaryAnalyzer):
            return Entry(common or names, _guess_name(word, common, names), 0.8)
        if not names:
            return Entry(common, common, 0.01)
        share = sum(reading.probability for reading in names) / sum(reading.probability for reading in names + common)
        return Entry(common or names, names, min(max(share, 0.01), 0.99))


def _guess_name(word: str, common: list[Reading], names: list[Reading]) -> list[Reading]:
    """The readings of an unknown word with a capital. None means a name that is its own lemma."""
    if word.endswith(_NO_ENDING):
        return []
    adjectives = [reading for reading in common if reading.state.startswith("ADJ.") and "ск" in word[-5:]]
    nouns = [reading for reading in common if reading.state.startswith("NOUN")]
    return names or adjectives + [noun._replace(state=noun.state.replace("NOUN", "PROPN")) for noun in nouns]


@cache
def _describe(tag: str) -> tuple[str, bool, float]:
    """An OpenCorpora tag's state, whether it is a name, and a weight. States end in case and number: `NOUN.gp`."""
    pos, *grammemes = tag.replace(" ", ",").split(",")
    case = next((_CASES[grammeme] for grammeme in grammemes if grammeme in _CASES), None)
    declined = f".{case or 'n'}{'p' if 'plur' in grammemes else 's'}"
    weight = 1.0 if {"impr", "Arch", "Erro", "Dist"}.isdisjoint(grammemes) else 0.3
    is_name = pos == "NOUN" and not _NAMES.isdisjoint(grammemes)
    if pos == "NOUN":
        state = ("PROPN" if is_name else "NOUN") + ("" if "Fixd" in grammemes else declined)
    elif pos in ("ADJF", "PRTF"):
        state = ("VERB" if pos == "PRTF" else "DET" if "Apro" in grammemes else "ADJ") + declined
    else:
        state = _PLAIN_STATES.get(pos, "X")
    return state, is_name, weight
