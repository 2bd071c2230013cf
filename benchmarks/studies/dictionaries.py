"""How well each dictionary links real translations, on the parallel PUD treebanks and their own lemmas and tags.

    python benchmarks/studies/dictionaries.py DATA

DATA holds conllu/ and the dict-* folders. An English token is *linked* if it has a translation anywhere in the other
treebank, and *found* if one is in its document's own translation. *By chance* looks in another document instead.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from crossview.dictionaries import link_words, read_dictionaries
from crossview.reading import read_documents

KINDS = {"NOUN": "topic", "VERB": "perspective", "ADJ": "perspective"}
DING = ["dict-wiktionary/en-es-enwiktionary.txt.gz", "dict-wiktionary/es-en-enwiktionary.txt.gz"]
DICTIONARIES = [
    ("Wiktionary, both ding files", "es", DING),
    ("WikDict TEI", "es", ["dict-freedict/wikdict-2024/eng-spa.tei.gz"]),
    ("Wiktionary and WikDict", "es", [*DING, "dict-freedict/wikdict-2024/eng-spa.tei.gz"]),
    ("MUSE", "es", ["dict-muse/en-es.txt.gz"]),
    ("FreeDict classic", "es", ["dict-freedict/classic/freedict-eng-spa.dict.dz"]),
    ("Wiktionary DSL", "ru", ["dict-wiktionary/en-ru-enwiktionary.dsl.dz"]),
    ("WikDict TEI", "ru", ["dict-freedict/wikdict-2024/eng-rus.tei.gz"]),
    ("MUSE", "ru", ["dict-muse/en-ru.txt.gz"]),
]


def read_tokens(data: Path, language: str) -> pd.DataFrame:
    documents = read_documents({language: data / f"conllu/{language}_pud-ud-test.conllu.gz"})
    rows = [
        (number, language, token.lemma, token.pos, KINDS[token.pos])
        for number, document in enumerate(documents)
        for token in document.tokens or ()
        if token.pos in KINDS
    ]
    return pd.DataFrame(rows, columns=["document", "language", "word", "pos", "kind"])


def shares(tokens: pd.DataFrame, links: pd.DataFrame, kind: str) -> list[float]:
    english = tokens[(tokens["language"] == "en") & (tokens["kind"] == kind)].reset_index()
    candidates = english.merge(links, left_on="row", right_on="first")
    present = pd.MultiIndex.from_frame(tokens[["document", "row"]])

    def found(shift: int) -> float:
        document = (candidates["document"] + shift) % (tokens["document"].max() + 1)
        hit = pd.MultiIndex.from_arrays([document, candidates["second"]]).isin(present)
        return candidates.loc[hit, "index"].nunique() / len(english)

    return [candidates["index"].nunique() / len(english), found(0), found(100)]


def main(data: Path) -> None:
    treebanks = {language: read_tokens(data, language) for language in ("en", "es", "ru")}
    print("| Dictionary | English with | Pairs | Nouns | Verbs and adjectives |\n|---|---|--:|--:|--:|")
    for name, language, files in DICTIONARIES:
        tokens = pd.concat([treebanks["en"], treebanks[language]], ignore_index=True)
        tokens["row"] = tokens.groupby(["language", "word", "pos"], sort=False).ngroup()
        pairs = read_dictionaries([data / file for file in files], ["en", language])
        links = link_words(pairs, tokens.drop_duplicates("row"), ["en", language], np.bincount(tokens["row"]))
        cells = [
            " / ".join(f"{100 * share:.0f}" for share in shares(tokens, links, kind))
            for kind in ("topic", "perspective")
        ]
        print(f"| {name} | {language} | {len(pairs):,} | {cells[0]} | {cells[1]} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
