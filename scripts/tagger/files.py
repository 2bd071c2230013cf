"""Reading the word lists that the builtin tagger is made from, and writing its data files."""

import gzip
import json
import lzma
from collections import Counter, defaultdict
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from crossview.tagging.builtin import POINTS_PER_NAT
from crossview.tagging.lexicon import LONGEST_SUFFIX

DATA = Path(__file__).parents[2] / "crossview" / "tagging" / "data"


def package_file(package, path):
    return Path(find_spec(package).origin).parent / path


def lookup_table(name):
    """A table of spacy-lookups-data."""
    with gzip.open(package_file("spacy_lookups_data", f"data/{name}.json.gz"), "rt", encoding="utf-8") as file:
        return json.load(file)


def frequencies(language):
    """Occurrences in a billion words, for each spelling; 0 for a missing one."""
    table = lookup_table(f"{language}_lexeme_prob")
    return Counter(dict(zip(table, (1e9 * np.exp(list(table.values()))).tolist(), strict=True)))


def normalised(weights):
    total = sum(weights.values())
    return Counter({key: weight / total for key, weight in weights.items() if weight > 0})


def edit(word, lemma):
    """The letters to cut from a word's end, and those to add, to make its lemma."""
    shared = next(size for size in range(len(word), -1, -1) if lemma.startswith(word[:size]))
    return len(word) - shared, lemma[shared:]


def ending_entries(entries, frequency):
    """What unlisted words are taken to be: the average of the rare listed words that end the same way."""
    votes = defaultdict(Counter)
    for word, (share, readings, _) in entries.items():
        if frequency[word] < 3000 and share < 0.5 and word.isalpha():
            for (state, lemma), p in normalised(readings).items():
                cut, add = edit(word, lemma)
                for size in range(min(LONGEST_SUFFIX + 1, len(word) - 2)):
                    ending = "*" + word[len(word) - size :]
                    if cut <= size and state.startswith(("NOUN", "VERB", "ADJ", "ADV")):
                        votes[ending][state, ending[: len(ending) - cut] + add] += p
    return {ending: (0.9, readings, {}) for ending, readings in votes.items() if readings.total() >= 15}


def write_lexicon(language, entries):
    """`entries` maps a word to (capital share, lower-case readings, capitalised readings).

    Readings map (state, lemma) to a weight. See ShippedLexicon for the format.
    """

    def spell(word, readings):
        likely = [(key, p) for key, p in normalised(readings).most_common(6) if p >= 0.005]
        return " ".join(
            f"{state},{_round(100 * p)},{','.join(map(str, edit(word, lemma)))}" for (state, lemma), p in likely
        )

    lines = [
        f"{word}\t{_round_share(share)}\t{spell(word, lower)}\t{spell(word, capital)}"
        for word, (share, lower, capital) in sorted(entries.items())
    ]
    (DATA / f"{language}.tsv.xz").write_bytes(lzma.compress("\n".join(lines).encode("utf-8"), preset=9))


def write_context(language, states, log_odds):
    points = np.clip(np.round(POINTS_PER_NAT * log_odds), -127, 127).astype(np.int8)
    # Nothing before a full stop may bear on what follows it, or a text's tags would depend on the text before.
    stop = states.index("PUNCT.stop")
    points[:, stop, :] = points[stop, stop, :]
    np.savez_compressed(DATA / f"{language}.npz", states=np.array(states), transitions=points)


def _round(percent):
    """Coarse steps compress better and tag as well."""
    return min((1, 2, 4, 8, 15, 25, 35, 50, 70, 100), key=lambda step: abs(np.log(step / percent)))


def _round_share(share):
    return min(
        (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 0.99, 0.999), key=lambda step: abs(step - share)
    )
