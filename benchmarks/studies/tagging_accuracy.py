"""Both taggers against Universal Dependencies treebanks, from raw text.

python benchmarks/studies/tagging_accuracy.py [--development] [en=PIPELINE es=PIPELINE]

A token is right if it starts where a treebank token of the same class starts. The treebanks' own tags are the
standard, so the copulas and modals that crossview drops on purpose count as misses.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from crossview.dictionaries import read_dictionaries
from crossview.reading.conllu import read_conllu
from crossview.tagging import choose_tagger, tag_batch

TREEBANKS = Path(__file__).parents[3] / "shared" / "data" / "conllu"
TEST = {language: f"{language}_pud-ud-test" for language in ("en", "es", "ru")}
DEVELOPMENT = {"en": "en_gum-ud-dev", "es": "es_ancora-ud-test", "ru": "ru_taiga-ud-dev"}
CLASSES = {
    "Nouns and names": {"NOUN", "PROPN"},
    "Verbs and adjectives": {"VERB", "ADJ"},
    "Common nouns": {"NOUN"},
    "Verbs": {"VERB"},
    "Adjectives": {"ADJ"},
}


def compare(tagger, language, treebank):
    """The texts, and the treebank's and the tagger's (lemma, tag) at each (text, offset)."""
    documents = list(read_conllu(TREEBANKS / f"{treebank}.conllu.gz"))
    texts = [record["text"] for record, _ in documents]
    gold = {
        (number, token.offset): (token.lemma, token.pos)
        for number, (_, tokens) in enumerate(documents)
        for token in tokens
        if token.pos in tagger.kinds
    }
    batch = tag_batch(tagger, language, texts)
    places = zip(
        np.repeat(np.arange(len(texts)), batch.tokens_in_text).tolist(), batch.offset_of_token.tolist(), strict=True
    )
    return texts, gold, {place: batch.words[word] for place, word in zip(places, batch.word_of_token, strict=True)}


def scores(gold, found):
    """F1 for each of CLASSES, then the share of right lemmas among the rightly tagged words other than names."""
    figures = []
    for tags in CLASSES.values():
        true, claimed = ({place for place, (_, pos) in side.items() if pos in tags} for side in (gold, found))
        figures.append(2 * len(true & claimed) / (len(true) + len(claimed)))
    same_tag = [place for place, (_, pos) in found.items() if pos != "PROPN" and gold.get(place, ("", ""))[1] == pos]
    return [*figures, np.mean([gold[place] == found[place] for place in same_tag])]


def without_lexicon():
    """Spanish tagged as the other languages are, to show what they can expect."""
    pairs = read_dictionaries(sorted((TREEBANKS.parent / "dict-wiktionary").glob("*es-*.txt.gz")), ("en", "es"))
    return replace(
        choose_tagger("builtin", ["es"]), parts_of_speech={"es": pack_parts_of_speech(pairs, ("en", "es"), "es")}
    )


def main(arguments):
    pipelines = dict(argument.split("=", 1) for argument in arguments if "=" in argument)
    print("| Treebank | Tagger |", " | ".join(CLASSES), "| Lemmas |\n|---|---|" + "--:|" * (len(CLASSES) + 1))
    for language, treebank in (DEVELOPMENT if "--development" in arguments else TEST).items():
        taggers = {"builtin": choose_tagger("builtin", [language])}
        if language in pipelines:
            tagger = choose_tagger("spacy", [language], {language: pipelines[language]})
            taggers[tagger.description["languages"][language]["pipeline"]] = tagger
        for ignored in {"en": ["capitals"], "es": ["capitals", "accents"]}.get(language, ()):
            style = {"variants": True, f"ignore_{ignored}": True}
            taggers[f"builtin, ignoring {ignored}"] = taggers["builtin"].with_styles({language: style})
        if language == "es":
            taggers["dictionary only"] = without_lexicon()
        for name, tagger in taggers.items():
            figures = scores(*compare(tagger, language, treebank)[1:])
            print(f"| {treebank} | {name} |", " | ".join(f"{figure:.3f}" for figure in figures), "|")


if __name__ == "__main__":
    main(sys.argv[1:])
