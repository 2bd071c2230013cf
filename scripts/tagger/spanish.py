"""Build the Spanish lexicon from spacy-lookups-data's word lists, frequencies and Brown clusters.

python scripts/tagger/spanish.py
"""

import re
from collections import Counter, defaultdict
from pathlib import Path

from files import ending_entries, frequencies, lookup_table, normalised, write_lexicon
from spanish_verbs import ACUTE, PLAIN, conjugate

RAREST = 60  # occurrences in a billion words
AUXILIARY_STATES = {
    "ser": "AUX.ser",
    "estar": "AUX.estar",
    "haber": "AUX.haber",
    "poder": "AUX.modal",
    "deber": "AUX.modal",
}
ADJECTIVE_ENDING = re.compile("(ble|ic[oa]|os[oa]|iv[oa]|al|an[oa]|ense|ar|ari[oa]|ori[oa]|nte|ista|eñ[oa])$")
NOUN_ENDING = re.compile("([cs]ión|dad|tud|miento|ismo|aje|ncia|eza|[lr]ogía|ería|ura)$")
INVARIABLE = re.compile("(sis|tis|us|ax|ós|és|ás|ís)$")


def listed_entries():
    """The entries of spanish.words."""
    entries = defaultdict(dict)
    for line in (Path(__file__).parent / "spanish.words").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            state, words = line.split(maxsplit=1)
            for item in words.split():
                spelling, _, percent = item.partition("*")
                word, _, lemma = spelling.partition("=")
                entries[word][state, lemma or word] = float(percent or 100)
    return entries


class Words:
    def __init__(self):
        self.frequency = frequencies("es")
        self.cluster = lookup_table("es_lexeme_cluster")
        self.index = {pos: set(words) for pos, words in lookup_table("es_lemma_index").items()}
        self.verb_forms = self._verb_forms()

    def _verb_forms(self):
        """For each form, the occurrences to be expected of each (kind, verb)."""
        frequency, forms = self.frequency, defaultdict(Counter)
        infinitives = [
            word for word in frequency if re.fullmatch("[a-zñü]*(ar|er|ir|ír)", word) and frequency[word] > 15
        ]
        for verb in sorted({*infinitives, "ir"}):
            stem = verb[:-2]
            signs = (
                ("ando", "aron", "ó", "aba", "arse", "ará")
                if verb.endswith("ar")
                else ("iendo", "ieron", "ió", "ían", verb[-2:] + "se", verb[-2:] + "á")
            )
            listed = verb in self.index["verb"]
            if not listed and (
                len(verb) < 5 or sum(frequency[stem + sign] > 0 for sign in signs) < 3 or self._is_misspelt(verb)
            ):
                continue
            paradigm = list(conjugate(verb, frequency))
            # Nouns share some forms, so the verb's own frequency is the median of what its main forms imply.
            implied = sorted(frequency[form] / share for form, _, share in paradigm if share >= 0.02)
            total = max(min(implied[len(implied) // 2], 30 * frequency[verb]), 20)
            for form, kind, share in paradigm:
                for variant in (form, form + "s", form[:-1] + "a", form[:-1] + "as") if kind == "part" else (form,):
                    if frequency[variant] or (listed and share >= 0.02):
                        forms[variant][kind, verb] += total * share * (1 if variant == form else 0.3)
        return forms

    def _is_misspelt(self, verb):
        others = [verb[:-2] + ending for ending in ("ar", "er", "ir")] + [
            "h" + verb,
            verb.replace("ie", "e"),
            verb.replace("ue", "o"),
        ]
        return any(self.frequency[other] > 30 * self.frequency[verb] for other in others)

    def singular(self, word):
        frequency = self.frequency
        if not word.endswith("s") or len(word) < 4:
            return word
        options = [word[:-1]] if word[-2] in "aeiouáéíóú" or frequency[word[:-1]] > frequency[word] / 3 else []
        if word.endswith("es") and word[-3] in "blrndsjyxcíú":
            stem = re.sub("c$", "z", word[:-2])
            last = re.sub("[aeiou](?=[ns]$)", lambda vowel: vowel[0].translate(ACUTE), stem)
            options += [stem, last, stem.translate(PLAIN)]
        listed = [option for option in options if option in self.index["noun"] or option in self.index["adj"]]
        listed = listed or [option for option in options if self.masculine(option) in self.index["adj"]]
        if not listed and (word in self.index["noun"] or word in self.index["adj"]):
            return word
        if INVARIABLE.search(word) and (
            not listed or frequency[word + "es"] or frequency[word.translate(PLAIN) + "es"] > 200
        ):
            return word
        # The singular of `presiones` is not the verb form `presione`.
        best = max(
            listed or options,
            key=lambda option: frequency[option] / (1 + 20 * (option in self.verb_forms)),
            default=word,
        )
        return best if frequency[best] > frequency[word] / 200 or listed else word

    def masculine(self, word):
        """The masculine of a singular adjective."""
        if not word.endswith("a") or (
            word.endswith(("ista", "ícola", "crata")) and word[:-1] + "o" not in self.index["adj"]
        ):
            return word
        options = [word[:-1] + "o"]
        if re.search("(or|ol|es|an|on|uz|in)a$", word):
            options += [word[:-1], re.sub("[aeio](?=[ns]$)", lambda vowel: vowel[0].translate(ACUTE), word[:-1])]
        best = max(options, key=lambda option: (option in self.index["adj"], self.frequency[option]))
        return best if best in self.index["adj"] or self.frequency[best] > self.frequency[word] / 15 else word

    def listed_classes(self, word):
        singular = self.singular(word)
        is_participle = any(kind == "part" for kind, _ in self.verb_forms.get(word, ()))
        classes = {"NOUN"} if singular in self.index["noun"] else set()
        classes |= {"ADJ"} if self.masculine(singular) in self.index["adj"] or is_participle else set()
        return classes | {"VERB" for kind, _ in self.verb_forms.get(word, ()) if kind != "part"}


def cluster_classes(words, vocabulary, closed):
    """The share of each class in each Brown cluster, by expectation-maximisation over the words that are listed."""
    known = {
        word: {"X"} if word in closed or word.endswith("mente") else words.listed_classes(word) for word in vocabulary
    }
    known = {word: classes for word, classes in known.items() if classes and words.cluster.get(word)}
    shares = defaultdict(lambda: Counter(NOUN=0.4, ADJ=0.3, VERB=0.29, X=0.01))
    for _ in range(4):
        totals = defaultdict(lambda: Counter(NOUN=0.4, ADJ=0.3, VERB=0.29, X=0.01))
        for word, classes in known.items():
            cluster = words.cluster[word]
            for name, share in normalised({name: shares[cluster][name] for name in sorted(classes)}).items():
                totals[cluster][name] += share * (1 if words.frequency[word] > 500 else 0.2)
        shares.update({cluster: normalised(total) for cluster, total in totals.items()})
    return shares


def agreement(word, singular, is_adjective, masculine):
    """Gender (m, f, or - for either) and number."""
    if is_adjective:
        gender = "f" if masculine != singular else "m" if re.search("(o|dor|tor|és)$", singular) else "-"
    elif re.search("(ista|ma|ta|día|mapa|guía|policía|guardia|mano|foto|moto|radio|modelo)$|^h?[aá]..?.?a$", singular):
        gender = "-"
    else:
        gender = (
            "f"
            if re.search("(a|[cs]ión|dad|tad|tud|umbre)$", singular)
            else "m"
            if re.search("(o|aje|dor)$", singular)
            else "-"
        )
    return gender + ("p" if word != singular else "-" if word.endswith("s") and not is_adjective else "s")


def readings_of(word, words, shares):
    frequency = words.frequency
    singular = words.singular(word)
    masculine = words.masculine(singular)
    listed = words.listed_classes(word)
    verbs = words.verb_forms.get(word, {})
    participles = Counter({verb: n for (kind, verb), n in verbs.items() if kind == "part"})
    cluster = shares[words.cluster.get(word) or None]

    # Noun or adjective: the cluster says, within what the lists and the ending allow.
    may_agree = masculine != singular or not singular.endswith("a") or singular.endswith(("ista", "ita", "ola"))
    if singular.endswith("o"):
        may_agree = frequency[singular[:-1] + "a"] + frequency[singular[:-1] + "as"] > frequency[singular] / 30
    if listed - {"VERB"}:
        noun = 1 if "NOUN" in listed else 0.15
        adjective = 1 if "ADJ" in listed else 0.1 * may_agree
    else:
        noun = 1
        adjective = 0 if NOUN_ENDING.search(singular) else may_agree * (2 if ADJECTIVE_ENDING.search(singular) else 0.4)
    nominal = normalised({"NOUN": noun * (cluster["NOUN"] + 0.12), "ADJ": adjective * (cluster["ADJ"] + 0.12)})

    # Verb or not: what the verb's other forms predict, against how common the word is.
    expected = sum(n for (kind, _), n in verbs.items() if kind != "part")
    predicted = min(expected / max(frequency[word], 1), 0.9)
    verbal = 0.0
    if expected and listed == {"VERB"}:
        has_plural = frequency[word + "s"] + frequency[word + "es"] > 0 or singular != word
        verbal = (
            0.4
            if has_plural and cluster["VERB"] < 0.15 and words.cluster.get(word)
            else 1
            if predicted > 0.05 or not has_plural
            else 0.8
        )
        verbal = min(verbal, 3 * predicted) if verbal == 0.4 else verbal
    elif expected:
        odds = predicted / (1 - predicted) * ((cluster["VERB"] + 0.05) / (1.05 - cluster["VERB"])) ** 0.5
        verbal = min(odds / (1 + odds), 0.95)

    readings = Counter()
    for kind in {kind for kind, _ in verbs} - {"part"}:
        candidates = Counter({verb: n for (other, verb), n in verbs.items() if other == kind})
        verb = candidates.most_common(1)[0][0]
        readings[verb_state(kind, verb), verb] = verbal * candidates.total() / expected
    rest = 1 - verbal
    readings["NOUN." + agreement(word, singular, False, masculine), singular] = rest * nominal["NOUN"]
    if participles:
        verb = participles.most_common(1)[0][0]
        masculine = singular[:-1] + "o"
        ending = agreement(word, singular, True, masculine)
        # A participle far commoner than its verb is an adjective in its own right: privado, determinado.
        as_verb = min(3 * participles.total() / max(frequency[word], 1), 1) * (
            0.6 if masculine in words.index["adj"] else 0.85
        )
        readings[verb_state(f"part.{ending}", verb), verb] = rest * max(nominal["ADJ"], 0.05) * max(as_verb, 0.03)
        rest *= 1 - as_verb
    readings["ADJ." + agreement(word, singular, True, masculine), masculine] = rest * nominal["ADJ"]
    if re.search("ísim[oa]$", singular):
        base = re.sub("gu$", "g", re.sub("qu$", "c", singular[:-5]))
        lemma = max(
            (base + "o", base + "e", base), key=lambda option: (option in words.index["adj"], frequency[option])
        )
        return {("ADJ." + agreement(word, singular, True, singular[:-1] + "o"), lemma): 1}
    return +readings


def verb_state(kind, verb):
    return AUXILIARY_STATES.get(verb, f"VERB.{kind}")


def main():
    words, closed = Words(), listed_entries()
    frequency = words.frequency
    vocabulary = {word for word in frequency if frequency[word] >= RAREST and re.fullmatch("[a-záéíóúüñ]{2,}", word)}
    vocabulary |= words.verb_forms.keys() | {
        word for word in words.index["noun"] | words.index["adj"] if word.isalpha()
    }
    vocabulary = sorted(word for word in vocabulary if word.islower())
    shares = cluster_classes(words, vocabulary, closed)
    entries = {}
    for word in vocabulary:
        with_capital = frequency[word.capitalize()] + frequency[word.upper()]
        ratio = (with_capital + 1) / (with_capital + frequency[word] + 2)
        listed = bool(words.listed_classes(word))
        if ratio > 0.85 and not listed:
            entries[word] = (0.99, {("PROPN", word): 1}, {})
        elif word.endswith("mente") and len(word) > 7 and not listed:
            entries[word] = (0.001, {("ADV", word): 1}, {("ADV", word): 1})
        else:
            entries[word] = (ratio**3 if ratio < 0.85 else ratio, readings_of(word, words, shares), {})
    entries |= ending_entries(entries, frequency)
    # Informal writing leaves accents off. The plain spelling follows the right one, unless it is a word itself.
    for word in sorted(vocabulary, key=frequency.__getitem__):
        plain = word.translate(PLAIN)
        if (
            plain != word
            and plain in entries
            and frequency[word] > frequency[plain]
            and not words.listed_classes(plain)
        ):
            entries[plain] = (entries[word][0], closed.get(word) or entries[word][1], {})
    for word, readings in closed.items():
        is_open = any(state.startswith(("NOUN", "ADJ", "VERB")) for state, _ in readings)
        entries[word] = (0.01, readings, {} if is_open and len(word) > 3 else readings)
    for letter in "bcdfghijklmnñprstvwxz":
        entries[letter] = (0.5, {("X", letter): 1}, {})
    write_lexicon("es", entries)


if __name__ == "__main__":
    main()
