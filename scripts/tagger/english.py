"""Build the English lexicon and context scores.

python scripts/tagger/english.py TAGGED.tsv        (the output of teach_english.py)
"""

import gzip
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from files import ending_entries, frequencies, lookup_table, normalised, package_file, write_context, write_lexicon
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from crossview.reading import normalise_word
from crossview.tagging.capitals import Case, shape_of, token_cases

MARKS = {".": "PUNCT.stop", ",": "PUNCT.comma", '"': "PUNCT.quote", ":": "PUNCT.colon", "-": "PUNCT.hyphen"}
MARKS |= {"(": "PUNCT.open", ")": "PUNCT.close", "/": "CCONJ.CC", "&": "CCONJ.CC", "$": "SYM", "%": "SYM.percent"}
MARKS |= {"0": "NUM.CD", "@": "PROPN"}
OPEN_STATES = {"NN": "NOUN.sg", "NNS": "NOUN.pl", "JJ": "ADJ", "JJR": "ADJ.er", "JJS": "ADJ.est", "RB": "ADV.RB"}
OPEN_STATES |= {tag: f"VERB.{tag}" for tag in ("VB", "VBP", "VBZ", "VBD", "VBN", "VBG")} | {"UH": "INTJ.UH"}
# Function words that say more about their neighbours than their tag does.
GROUPS = {
    "be": "be being been",
    "is": "is are was were am 'm 're",
    "have": "have has had having 've",
    "do": "do does did",
    "a": "a an another each every",
    "this": "this",
    "these": "these those",
    "he": "he she",
    "it": "it",
    "we": "i we they",
    "you": "you",
    "not": "not n't",
    "very": "very so too quite relatively extremely pretty",
} | {word: word for word in ("of", "to", "by", "as", "that", "for")}
GROUP_OF = {word: group for group, words in GROUPS.items() for word in words.split()}
# Informal spellings, which news and speeches lack, and the word that each is tagged like.
INFORMAL = {
    "you": "u ya yall yu",
    "your": "ur yo",
    "is": "im youre theyre hes shes thats whats theres aint ai isnt arent wasnt werent r iz",
    "will": "dont doesnt didnt cant wont wouldnt couldnt shouldnt gonna wanna gotta imma ima finna tryna cannot "
    "didn doesn isn wasn aren couldn wouldn shouldn ca wo sha 'll youll theyll",
    "'ve": "ive youve weve theyve havent hasnt",
    "because": "cuz coz cus bc",
    "just": "jus juss kinda sorta tho thru rn af",
    "the": "da tha",
    "that": "dat",
    "this": "dis",
    "with": "w according",
    "about": "abt bout",
    "and": "n nd",
    "them": "em",
    "oh": "lol lmao lmfao omg haha hahaha hahahaha hehe wtf smh idk tbh btw imo ugh yeah yea yep nah pls plz ok okay "
    "uh um mm hmm hey hi hello wow thx",
}
OWN_HEADWORDS = (
    "data media means people thanks clothes series species goods odds news politics economics physics ethics "
    "statistics athletics headquarters earnings graffiti opera agenda regalia"
)
LEMMAS = {
    "NOUN": {word: word for word in OWN_HEADWORDS.split()}
    | {"leaves": "leaf", "lives": "life", "bases": "base", "ppl": "people"},
    "VERB": {"'s": "be", "'ve": "have", "'d": "have", "gon": "go"},
    "ADJ": {"better": "good", "best": "good", "worse": "bad", "worst": "bad"}
    | {word: word for word in ("more", "most", "less", "least", "further", "later", "former", "latter", "elder")},
}


def state_of(word, tag, pos):
    """The builtin tagger's state for a token that the teacher labelled, or None if the label is unusable."""
    if word in MARKS:
        return MARKS[word]
    group = GROUP_OF.get(word)
    if group in ("be", "is") or (word == "'s" and tag == "VBZ"):
        return f"AUX.{group or 'is'}"
    if pos == "AUX":
        return f"AUX.{group}" if group in ("have", "do") else "AUX.modal" if tag == "MD" else None
    if pos in ("NOUN", "VERB", "ADJ"):
        return OPEN_STATES.get(tag) if OPEN_STATES.get(tag, "").startswith(pos) else None
    if pos == "PROPN":
        return pos
    return "X" if pos in ("X", "PUNCT", "SYM", "SPACE") else f"{pos}.{group or tag}"


class Inflections:
    """LemmInflect's table: the states that each form can have, and its lemma in each."""

    def __init__(self, frequency):
        self.lemmas = defaultdict(dict)
        self.capitalised = defaultdict(dict)
        columns = {"noun": ["NN", "NNS"], "adj": ["JJ", "JJR", "JJS"], "adv": ["RB"]}
        columns["verb"] = ["VB", "VBD", "VBN", "VBG", "VBZ", "VBP"]
        with gzip.open(package_file("lemminflect", "resources/infl_lu.csv.gz"), "rt", encoding="utf-8") as lines:
            rows = [line.strip().split(",") for line in lines]
        # Commoner lemmas come later and win. A lemma's first spelling of a form beats another lemma's second.
        for variant in (2, 1, 0):
            for lemma, category, *forms in sorted(rows, key=lambda row: frequency[row[0]]):
                if category == "verb":
                    forms = [forms[0], forms[1] or forms[0], *forms[2:], lemma]
                for tag, spellings in zip(columns.get(category, ()), [lemma, *forms], strict=False):
                    for form in spellings.split("/")[variant : variant + 1]:
                        # The table also lists plurals such as `minutes` as headwords of their own.
                        taken = form == lemma and OPEN_STATES[tag] in self.lemmas.get(form, ())
                        if form and not (variant and form == lemma) and not (taken and form.endswith(("s", "ed"))):
                            table = self.lemmas if lemma.islower() else self.capitalised
                            table[form.lower()][OPEN_STATES[tag]] = lemma.lower()
        self.frequency = frequency

    def states(self, word):
        return self.capitalised.get(word, {}) | self.lemmas.get(word, {})

    def lemma(self, word, state):
        pos = state.partition(".")[0]
        if word in LEMMAS.get(pos, ()):
            return LEMMAS[pos][word]
        if pos == "PROPN":
            return self.capitalised.get(word, {}).get("NOUN.pl", word) if word.endswith("ans") else word
        if pos not in LEMMAS or state == "ADJ":
            return word
        listed = self.states(word)
        same_class = [lemma for other, lemma in listed.items() if other.startswith(pos)]
        return listed.get(state) or next(iter(same_class), None) or self._by_rule(word, state)

    def _by_rule(self, word, state):
        endings = {"NOUN.pl": "s", "VERB.VBZ": "s", "VERB.VBD": "ed", "VERB.VBN": "ed", "VERB.VBG": "ing"}
        ending = (endings | {"ADJ.er": "er", "ADJ.est": "est"}).get(state)
        if not ending or not word.endswith(ending) or word.endswith(("ss", "us", "sis")) or len(word) < len(ending) + 2:
            return word
        stem = word.removesuffix(ending)
        if ending == "s":
            options = [stem, *([stem[:-1]] if word.endswith(("ses", "xes", "ches", "shes", "oes")) else [])]
            options += [word[:-3] + "y"] if word.endswith("ies") else []
        else:
            options = [stem, stem + "e", *([stem[:-1]] if stem[-1] == stem[-2] else [])]
            options += [stem[:-1] + "y"] if stem[-1] == "i" else []
        return max(options, key=lambda option: (option in self.lemmas, self.frequency[option]))


def read_tagged(path):
    forms, states = [], []
    for line in Path(path).read_text(encoding="utf-8").splitlines():
        form, tag, pos = line.split("\t")
        forms.append(sys.intern(form))
        states.append(state_of(normalise_word(form), tag, pos))
    count = Counter(states)
    states = [state if state and (count[state] >= 150 or state == "INTJ.UH") else None for state in states]
    cases = token_cases(np.array(list(map(shape_of, forms))))
    return list(map(normalise_word, forms)), cases.tolist(), states


def guess_states(words, seen, inflections):
    """P(state | word) from the inflection table, the ending and the Brown cluster, learnt from the seen words."""
    clusters = lookup_table("en_lexeme_cluster")
    open_states = {*OPEN_STATES.values(), "PROPN"}

    def features(word):
        listed = sorted(inflections.states(word))
        cluster = clusters.get(word, 0)
        names = [f"can {state}" for state in listed] + [f"only {listed}", f"cluster {cluster}"]
        names += [f"branch {cluster & 63}", f"branch+ {cluster & 1023}"] if cluster else []
        return dict.fromkeys(names + [f"ends {word[-size:]}" for size in (1, 2, 3) if len(word) > size + 1], 1)

    rows = [
        (word, state, share * min(counts.total(), 4))
        for word, counts in seen.items()
        if counts.most_common(1)[0][0] in open_states
        for state, share in normalised(counts).items()
        if state in open_states
    ]
    vectoriser = DictVectorizer()
    model = LogisticRegression(C=0.5, max_iter=150, tol=1e-3)
    model.fit(
        vectoriser.fit_transform(features(row[0]) for row in rows), [row[1] for row in rows], [row[2] for row in rows]
    )
    predicted = model.predict_proba(vectoriser.transform(map(features, words)))
    return {
        word: dict(zip(model.classes_.tolist(), row, strict=True))
        for word, row in zip(words, predicted.tolist(), strict=True)
    }


def build_lexicon(words, cases, states):
    lower, capital, inside = defaultdict(Counter), defaultdict(Counter), defaultdict(Counter)
    for word, case, state in zip(words, cases, states, strict=True):
        if state and case != Case.UNINFORMATIVE:
            (lower if case == Case.LOWER else capital)[word][state] += 1
            inside[word][case != Case.LOWER] += 1
        elif state and state != "PROPN":
            lower[word][state] += 0.5
    frequency = frequencies("en")
    inflections = Inflections(frequency)
    common = [word.lower() for word, _ in frequency.most_common(45_000) if word.isalpha() and word.isascii()]
    listed = [word for word in inflections.lemmas if frequency[word] > 5]
    vocabulary = sorted({*common, *listed, *inflections.capitalised, *(w for w in inside if inside[w].total() > 1)})
    guessed = guess_states(vocabulary, lower, inflections)

    entries = {}
    for word in vocabulary:
        seen = lower.get(word, Counter())
        is_closed = seen.total() > 10 and seen.most_common(1)[0][0] not in {*OPEN_STATES.values(), "PROPN"}
        trust = 0 if is_closed else 3 if word in inflections.lemmas else 1.5
        as_lower = seen + Counter({state: trust * p for state, p in guessed[word].items()})
        if not is_closed:  # Context must be able to choose any reading that the inflection table allows.
            as_lower |= Counter(dict.fromkeys(inflections.lemmas.get(word, ()), 0.006 * as_lower.total()))
        # Informal text often leaves the capital off a name, and sentences put one on any word.
        with_capital = frequency[word.capitalize()] + frequency[word.upper()]
        ratio = (with_capital + 1) / (with_capital + frequency[word] + 2)
        expected = 0.3 * ratio**2 if word in inflections.lemmas and ratio < 0.6 else min(1.5 * ratio, 0.99)
        share = (inside[word][True] + 2 * expected) / (inside[word].total() + 2)
        usual = {"ADJ": 0.6, "PROPN": 0.4} if "ADJ" in inflections.capitalised.get(word, ()) else {"PROPN": 1}
        as_capital = capital.get(word, Counter()) + (normalised(seen) if is_closed else Counter(usual))
        if share > 0.9 and seen.total() < 3 and word not in inflections.lemmas:
            as_lower = as_capital
        if len(word) == 1 and word not in ("a", "i", *MARKS):
            as_lower = Counter({"X": 1})
        if normalised(as_capital)["PROPN"] > 0.97 and inflections.lemma(word, "PROPN") == word:
            as_capital = {}
        readings = [{(s, inflections.lemma(word, s)): p for s, p in side.items()} for side in (as_lower, as_capital)]
        entries[word] = (share, *readings)
    for model, spellings in INFORMAL.items():
        state = lower[model].most_common(1)[0][0]
        entries |= {word: (0.01, {(state, word): 1}, {(state, word): 1}) for word in spellings.split()}
    return entries | ending_entries(entries, frequency)


def context_scores(states):
    """log P(c | a, b) - log P(c), with Witten-Bell smoothing. The lexicon supplies P(c | word)."""
    names = sorted(set(states) - {None})
    number = {name: index for index, name in enumerate(names)}
    sequence = np.array([number.get(state, -1) for state in states])
    triples = np.lib.stride_tricks.sliding_window_view(sequence, 3)
    counts = np.zeros((len(names),) * 3)
    np.add.at(counts, tuple(triples[triples.min(axis=1) >= 0].T), 1)
    stop = number["PUNCT.stop"]
    counts[stop, stop] = counts[:, stop].sum(axis=0)
    prior = estimate = counts.sum(axis=(0, 1)) / counts.sum()
    for table in (counts.sum(axis=0), counts):
        weight = 5 * (table > 0).sum(axis=-1, keepdims=True) + 1
        estimate = (table + weight * estimate) / (table.sum(axis=-1, keepdims=True) + weight)
    return names, np.log(estimate / prior)


def main(tagged):
    words, cases, states = read_tagged(tagged)
    write_context("en", *context_scores(states))
    write_lexicon("en", build_lexicon(words, cases, states))


if __name__ == "__main__":
    main(*sys.argv[1:])
