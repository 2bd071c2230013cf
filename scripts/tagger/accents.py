"""Build es.accents.xz: for each Spanish word without its accents, the listed spellings and their shares in per cent."""

import lzma
from collections import defaultdict

from files import frequencies

from crossview.tagging.lexicon import DATA
from crossview.tagging.spelling import without_accents

UNLISTED = 0.3  # Uses in a billion words, for a form that the frequency list lacks.


def main():
    frequency = defaultdict(float)
    for word, uses in frequencies("es").items():
        frequency[word.lower()] += uses
    spellings = defaultdict(dict)
    for line in lzma.decompress((DATA / "es.tsv.xz").read_bytes()).decode().splitlines():
        if (word := line.partition("\t")[0]).isalpha():
            spellings[without_accents(word)][word] = frequency.get(word, UNLISTED)
    lines = []
    for plain, found in sorted(spellings.items()):
        percent = {word: round(100 * found[word] / sum(found.values())) for word in found}
        listed = sorted((word for word in found if percent[word]), key=percent.get, reverse=True)
        if listed != [plain]:
            lines.append(f"{plain}\t" + " ".join(f"{word} {percent[word]}" for word in listed))
    (DATA / "es.accents.xz").write_bytes(lzma.compress("\n".join(lines).encode()))


if __name__ == "__main__":
    main()
