"""Both taggers against Universal Dependencies treebanks, from raw text.

python benchmarks/studies/tagging_accuracy.py [--development | --leave-one-out] [en=PIPELINE es=PIPELINE]

A token is right if it starts where a treebank token of the same class starts. The treebanks' own tags are the
standard, so the copulas and modals that crossview drops on purpose count as misses.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np

from crossview.reading.conllu import read_conllu
from crossview.tagging import choose_tagger, tag_batch, word_kinds
from crossview.tagging.batch import tag_in_pieces
from crossview.tagging.classifier import WordEncoder
from crossview.tagging.lexicon import OWN_LANGUAGES
from crossview.tagging.other_languages import Evidence, make_tagger
from crossview.tagging.spelling import AS_WRITTEN
from crossview.translation import find_encoder

TREEBANKS = Path(__file__).parents[3] / "shared" / "data" / "conllu"
TEST = {language: f"{language}_pud-ud-test" for language in (*OWN_LANGUAGES, "de", "fr", "pt")}
DEVELOPMENT = {"en": "en_gum-ud-dev", "es": "es_ancora-ud-test", "ru": "ru_taiga-ud-dev"}
CLASSES = {
    "Nouns and names": {"NOUN", "PROPN"},
    "Verbs and adjectives": {"VERB", "ADJ"},
    "Common nouns": {"NOUN"},
    "Verbs": {"VERB"},
    "Adjectives": {"ADJ"},
}


def compare(tag, treebank):
    """The texts, and the treebank's and the tagger's (lemma, tag) at each (text, offset)."""
    documents = list(read_conllu(TREEBANKS / f"{treebank}.conllu.gz"))
    texts = [record["text"] for record, _ in documents]
    gold = {
        (number, token.offset): (token.lemma, token.pos)
        for number, (_, tokens) in enumerate(documents)
        for token in tokens
        if token.pos in word_kinds()
    }
    batch = tag(texts)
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


def leaving_one_out():
    """English, Spanish and Russian tagged as the other languages are, by a classifier taught on the other two."""
    sys.path.append(str(Path(__file__).parents[2] / "scripts" / "tagger"))
    from classifier import read_examples, teach

    encode = WordEncoder(encoder := find_encoder())
    evidence = {language: Evidence(language, encode) for language in OWN_LANGUAGES}
    news = TREEBANKS.parent / "news"
    examples = {code: read_examples(news / f"{code}.jsonl.gz", code, evidence[code]) for code in OWN_LANGUAGES}
    for language in OWN_LANGUAGES:
        classifier = teach([each for code, each in examples.items() if code != language], encoder)
        engine = make_tagger(language, evidence[language], classifier, AS_WRITTEN)
        tag = partial(tag_in_pieces, engine, language=language, wanted=word_kinds(), at_once=10**6)
        print_row(TEST[language], "taught on the other two", tag)


def print_row(treebank, name, tag):
    figures = scores(*compare(tag, treebank)[1:])
    print(f"| {treebank} | {name} |", " | ".join(f"{figure:.3f}" for figure in figures), "|")


def main(arguments):
    pipelines = dict(argument.split("=", 1) for argument in arguments if "=" in argument)
    print("| Treebank | Tagger |", " | ".join(CLASSES), "| Lemmas |\n|---|---|" + "--:|" * (len(CLASSES) + 1))
    if "--leave-one-out" in arguments:
        leaving_one_out()
        return
    for language, treebank in (DEVELOPMENT if "--development" in arguments else TEST).items():
        taggers = {"builtin": choose_tagger("builtin", [language])}
        if language in pipelines:
            tagger = choose_tagger("spacy", [language], {language: pipelines[language]})
            taggers[tagger.description["languages"][language]["pipeline"]] = tagger
        for ignored in {"en": ["capitals"], "es": ["capitals", "accents"], "ru": []}.get(language, ["capitals"]):
            style = {"variants": True, f"ignore_{ignored}": True}
            taggers[f"builtin, ignoring {ignored}"] = taggers["builtin"].with_styles({language: style})
        for name, tagger in taggers.items():
            print_row(treebank, name, partial(tag_batch, tagger, language))


if __name__ == "__main__":
    main(sys.argv[1:])
