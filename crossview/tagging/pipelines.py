"""Tagging with an installed spaCy pipeline."""

import hashlib
import re
from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from crossview.errors import InputError
from crossview.reading import normalise_word
from crossview.reading.languages import language_name
from crossview.tagging.adjectives import name_pairs
from crossview.tagging.batch import UNSPACED_AT_ONCE, TaggedText, cut_into_pieces
from crossview.tagging.capitals import LONGEST_ACRONYM, Case, shape_of, token_cases
from crossview.tagging.lexicon import SHIPPED_LANGUAGES, shipped_lexicon
from crossview.tagging.noise import clean_text
from crossview.tagging.spelling import Style, lower_case
from crossview.tagging.tokens import STOP

_SIZES_BY_PREFERENCE = ("lg", "md", "sm")
_UNUSED_COMPONENTS = ["ner", "entity_ruler", "entity_linker", "senter", "textcat", "textcat_multilabel", "spancat"]
_PROBE = "a house in 東京."
_PUBLISHED_FOR = "ca da de el en es fi fr hr it ja ko lt mk nb nl pl pt ro ru sl sv uk zh"
_PIPELINE_CODES = {"no": "nb"}


def how_to_install(language: str) -> str:
    """A sentence for the user, with the commands if spaCy publishes a pipeline for the language."""
    code = _PIPELINE_CODES.get(language, language)
    if code not in _PUBLISHED_FOR.split():
        return f"spaCy publishes no pipeline for it: give tagged text (CoNLL-U), or --pipeline {language}=FOLDER."
    genre = "web" if code in ("en", "zh") else "news"
    return f"To install its spaCy pipeline: pip install spacy && python -m spacy download {code}_core_{genre}_sm"


def installed_pipeline(language: str) -> str | None:
    """The language's best installed general pipeline, found without the seconds that importing spaCy takes."""
    language = _PIPELINE_CODES.get(language, language)
    names = [point.name for point in entry_points(group="spacy_models")] if find_spec("spacy") else []
    general = sorted(name for name in names if name.startswith((f"{language}_core_", f"{language}_dep_")))
    preferred = [name for size in _SIZES_BY_PREFERENCE for name in general if name.endswith(size)]
    return next(iter(preferred + general), None)


def describe_pipeline(pipeline: str, language: str) -> dict[str, str]:
    """Name and versions, for the run's record. Refuses a pipeline that cannot tag this language."""
    nlp = _load(pipeline)
    if nlp.lang != language and {nlp.lang, language} != {"nb", "no"}:
        raise InputError(f"The spaCy pipeline {pipeline} is for {nlp.lang}, but was given for {language}.")
    if not nlp(_PROBE).has_annotation("POS"):
        raise InputError(
            f"The spaCy pipeline {pipeline} does not tag parts of speech in Universal Dependencies' terms."
        )
    from spacy import __version__

    return {
        "tagger": "spacy",
        "pipeline": f"{nlp.lang}_{nlp.meta['name']}",
        "version": nlp.meta["version"],
        "spacy": __version__,
        # Retraining seldom changes a pipeline's name or version, but it changes the scores in this file.
        "digest": hashlib.sha256((Path(nlp.path) / "meta.json").read_bytes()).hexdigest()[:12],
    }


def tag_with_pipeline(pipeline: str, style: Style, texts: Sequence[str]) -> TaggedText:
    """Tag cleaned copies of the texts, and give each token's place in the original."""
    nlp = _load(pipeline)
    cleaned = [clean_text(text) for text in texts]
    keys, places = [], []
    docs = nlp.pipe(_respell(each.text, nlp.lang, style) for each in cleaned)
    for number, (doc, clean) in enumerate(zip(docs, cleaned, strict=True)):
        table = doc.to_array(["LEMMA", "ORTH", "POS", "IDX", "LENGTH"]).reshape(-1, 5)
        if style.names and len(doc):
            shapes = [shape_of(STOP if token.text in "!?¿¡" else token.text) for token in doc]
            titled = token_cases(np.array([shape_of(STOP), *shapes]))[1:] == Case.TITLE
            table[titled & (table[:, 2] == nlp.vocab.strings["ADJ"]), 2] = nlp.vocab.strings["PROPN"]
        keys.append(table[:, :3])
        places.append([np.full(len(doc), number), *clean.places(*table[:, 3:].astype(np.int64).T)])
    distinct, word = np.unique(np.concatenate(keys), axis=0, return_inverse=True)
    strings = nlp.vocab.strings
    words = [_word(strings[lemma], strings[form], strings[pos], nlp.lang) for lemma, form, pos in distinct.tolist()]
    return TaggedText(words, word.ravel(), *np.concatenate(places, axis=1))


def word_splitter(language: str) -> Callable[[str], list[str]]:
    """A function that splits Chinese or Japanese into words."""
    pipeline = installed_pipeline(language)
    if pipeline is None:
        raise InputError(f"{language_name(language)} needs spaCy to be split into words. {how_to_install(language)}")
    split = _load(pipeline).tokenizer
    return lambda text: [
        token.text for start, end in cut_into_pieces(text, UNSPACED_AT_ONCE) for token in split(text[start:end])
    ]


def _respell(text: str, language: str, style: Style) -> str:
    """Put the usual capitals and accents, which pipelines lean on, in place of those that `style` distrusts."""
    recase = style.distrusts_capitals(text)
    text = lower_case(text) if recase else text
    if language not in SHIPPED_LANGUAGES or not (recase or style.ignore_accents):
        return text
    lexicon = shipped_lexicon(language)
    in_names = {
        start
        for pair in re.finditer(r"\b(?=(\w+) (\w+))", text if recase else "")
        if pair.groups() in name_pairs(language)
        for start in (pair.start(1), pair.start(2))
    }

    def usual(match: re.Match[str]) -> str:
        written = match[0]
        word = lexicon.accentuations(lower_case(written))[0][0] if style.ignore_accents else written
        if recase:
            opens = match.start() == 0 or text.endswith((". ", "! ", "? "), 0, match.start())
            capital = opens or match.start() in in_names or lexicon.look_up(word).capital_share > 0.5
            word = word.capitalize() if capital else word
        elif not written.islower():
            word = word.upper() if written.isupper() else word.capitalize()
        return word if len(word) == len(written) else written

    return re.sub(r"(?<![\w'’])[^\W\d_]+", usual, text)


def _word(lemma: str, form: str, pos: str, language: str) -> tuple[str, str]:
    if (
        language not in SHIPPED_LANGUAGES
        and pos in ("NOUN", "PROPN")
        and form.isupper()
        and len(form) <= LONGEST_ACRONYM
    ):
        lemma = form
    if " " not in form:
        lemma = lemma.partition(" ")[0]  # Spanish pipelines append clitics: `hacerlo` gives `hacer él`.
    form, lemma = (normalise_word(word.replace(".", "").strip("-'\"")) for word in (form, lemma or form))
    if form[:1].isdigit():
        return form, "NUM"
    if language in SHIPPED_LANGUAGES:
        if pos == "AUX" and lemma in ("querer", "saber"):
            pos = "VERB"
        # The pipelines' lemma rules make `taxis` of `taxes` and `datum` of `data`, so the lexicon overrules them.
        listed = [form] if pos == "PROPN" else shipped_lexicon(language).lemmas(form, pos)
        lemma = listed[0] if listed and lemma not in listed else lemma
    return lemma, pos


@cache
def _load(pipeline: str) -> Any:
    try:
        import spacy
    except ImportError:
        raise InputError(
            "spaCy is not installed: install crossview's `spacy` extra, or use --tagger builtin."
        ) from None
    try:
        nlp: Any = spacy.load(pipeline, exclude=_UNUSED_COMPONENTS)
    except (OSError, ValueError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"spaCy cannot load the pipeline {pipeline}: {cause}") from None
    # The parser doubles the time. The English pipelines need it, to tell auxiliaries from main verbs.
    rules = nlp.get_pipe("attribute_ruler").patterns if nlp.has_pipe("attribute_ruler") else []
    if nlp.has_pipe("parser") and not any("POS" in rule["attrs"] and "DEP" in str(rule["patterns"]) for rule in rules):
        nlp.remove_pipe("parser")
    return nlp
