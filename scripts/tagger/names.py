"""Build en.names.xz from JSON Lines files: pairs of words that make a name, though one can be an adjective or verb."""

import gzip
import json
import lzma
import re
import sys
from collections import Counter

from crossview.tagging.lexicon import DATA, NEARLY_ALWAYS, shipped_lexicon

FEWEST_DOCUMENTS = 5


def main(paths):
    uses, as_name = Counter(), Counter()
    for path in paths:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            for line in lines:
                for pair in set(re.findall(r"(?<=[\w,] )(?=([A-Za-z]{2,} [A-Za-z]{2,})\b)", json.loads(line)["text"])):
                    uses[pair.lower()] += 1
                    as_name[pair.lower()] += pair.istitle()
    lexicon = shipped_lexicon("en")
    names = [
        pair
        for pair, count in as_name.items()
        if count >= max(FEWEST_DOCUMENTS, NEARLY_ALWAYS * uses[pair])
        and any(
            lexicon.capital_share(word) < NEARLY_ALWAYS
            and (lexicon.lemmas(word, "ADJ") or lexicon.lemmas(word, "VERB"))
            for word in pair.split()
        )
    ]
    (DATA / "en.names.xz").write_bytes(lzma.compress("\n".join(sorted(names)).encode()))


if __name__ == "__main__":
    main(sys.argv[1:])
