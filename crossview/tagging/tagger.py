"""Choosing a tagger, and running it."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from crossview.errors import InputError
from crossview.progress import log
from crossview.reading.languages import language_name
from crossview.tagging.batch import UNSPACED_AT_ONCE, UNSPACED_LANGUAGES, Engine, TaggedBatch, tag_in_pieces
from crossview.tagging.lexicon import DATA, OWN_LANGUAGES
from crossview.tagging.spelling import Style

TAGGERS = ("auto", "builtin", "spacy")
WORD_CLASSES = (
    *("NOUN", "PROPN", "VERB", "ADJ", "ADV", "AUX", "INTJ", "PRON", "DET", "NUM", "ADP", "PART", "CCONJ", "SCONJ"),
)
# Relatives of the classifier's three teachers, that the encoder, simplemma and Stopwords ISO all know well.
LEARNT_LANGUAGES = (
    *("da", "de", "nb", "nl", "no", "sv"),
    *("ca", "fr", "gl", "it", "pt", "ro"),
    *("bg", "cs", "pl", "sk", "sl"),
)
_MEASURED_LANGUAGES = ("de", "fr", "pt")
_CHARACTERS_AT_ONCE = {"builtin": 1_000_000, "spacy": 40_000}


@dataclass(frozen=True)
class Tagger:
    """A choice of tagger. It is small enough to send with every job; each process loads the data once.

    Attributes:
        name: `builtin`, `spacy`, or `mixed` if the languages differ in this.
        kinds: `topic` or `perspective`, for each part of speech that is kept.
        description: Everything that decides the output, fit for JSON.
        pipelines: spaCy's pipeline for each language that it tags.
        encoder: The encoder's name or folder, if the builtin tagger needs it.
    """

    name: str
    kinds: dict[str, str]
    description: dict[str, Any]
    pipelines: dict[str, str] = field(default_factory=dict)
    encoder: str = ""

    def name_for(self, language: str) -> str:
        return "spacy" if language in self.pipelines else "builtin"

    def with_styles(self, styles: Mapping[str, Mapping[str, bool]]) -> "Tagger":
        """The same tagger, reading each language in a style, given by the fields of `Style`."""
        return replace(self, description={**self.description, "styles": styles}) if styles else self


def word_kinds(topic_pos: Iterable[str] | None = None, perspective_pos: Iterable[str] | None = None) -> dict[str, str]:
    """`topic` or `perspective` for each Universal Dependencies tag, from lists or strings such as "NOUN,PROPN"."""
    kinds: dict[str, str] = {}
    for kind, given, default in (("topic", topic_pos, "NOUN,PROPN"), ("perspective", perspective_pos, "VERB,ADJ")):
        listed = default if given is None else given if isinstance(given, str) else ",".join(given)
        tags = listed.upper().replace(",", " ").split()
        if not tags:
            raise InputError(f"--{kind}-pos needs at least one part of speech, such as {default}.")
        for tag in tags:
            if tag not in WORD_CLASSES:
                raise InputError(f"--{kind}-pos: {tag} is not one of {', '.join(WORD_CLASSES)}.")
            if kinds.setdefault(tag, kind) != kind:
                raise InputError(f"{tag} cannot be in both --topic-pos and --perspective-pos: set both options.")
    return kinds


def choose_tagger(
    name: str | Mapping[str, str],
    languages: Sequence[str],
    pipelines: Mapping[str, str | Path] | None = None,
    *,
    topic_pos: Iterable[str] | None = None,
    perspective_pos: Iterable[str] | None = None,
    encoder: str | os.PathLike[str] | None = None,
) -> Tagger:
    """Settle which tagger runs, say so, and refuse now what would fail later.

    Args:
        name: `builtin`, `spacy`, or `auto` for spaCy in each language that has a pipeline. Or one for each language.
        languages: ISO 639-1 codes.
        pipelines: A spaCy pipeline's name or folder, by language. Installed ones are found without it.
        topic_pos, perspective_pos: See `word_kinds`.
        encoder: As `--encoder`. The builtin tagger needs the default one outside English, Spanish and Russian.
    """
    from crossview.tagging.pipelines import describe_pipeline

    kinds = word_kinds(topic_pos, perspective_pos)
    names = {language: name if isinstance(name, str) else name.get(language, "auto") for language in languages}
    chosen = _choose_pipelines(names, pipelines or {})
    described = {
        language: describe_pipeline(chosen[language], language) if language in chosen else _describe_builtin(language)
        for language in languages
    }
    learnt = [language for language in languages if language not in (*chosen, *OWN_LANGUAGES)]
    source = _find_classifiers_encoder(encoder, learnt[0]) if learnt else ""
    used = {language: each.get("pipeline", "the builtin tagger") for language, each in described.items()}
    if chosen:
        log.info("Tagging %s.", ", ".join(f"{language} with {tagger}" for language, tagger in used.items()))
    else:
        log.info("Tagging with the builtin tagger.")
    for language in learnt:
        if language not in _MEASURED_LANGUAGES:
            log.warning(
                "The builtin tagger's accuracy in %s has not been measured: read the commonest words that it finds.",
                language_name(language),
            )
    overall = "builtin" if not chosen else "spacy" if len(chosen) == len(languages) else "mixed"
    return Tagger(overall, kinds, {"name": overall, "kinds": kinds, "languages": described}, chosen, source)


def tag_batch(tagger: Tagger, language: str, texts: Sequence[str]) -> TaggedBatch:
    """The topic words and perspective words of some texts. A text's result does not depend on the other texts.

    >>> tag_batch(choose_tagger("builtin", ["en"]), "en", ["We saw the cuts."]).words
    [('cut', 'NOUN'), ('see', 'VERB')]
    """
    at_once = UNSPACED_AT_ONCE if language in UNSPACED_LANGUAGES else _CHARACTERS_AT_ONCE[tagger.name_for(language)]
    return tag_in_pieces(_engine(tagger, language), texts, language, tagger.kinds, at_once)


def _engine(tagger: Tagger, language: str) -> Engine:
    if language not in tagger.description["languages"]:
        raise InputError(f"This tagger was chosen for {', '.join(tagger.description['languages'])}, not {language}.")
    style = Style(**tagger.description.get("styles", {}).get(language, {}))
    if language in tagger.pipelines:
        from crossview.tagging.pipelines import tag_with_pipeline

        return partial(tag_with_pipeline, tagger.pipelines[language], style)
    if language in OWN_LANGUAGES:
        from crossview.tagging.builtin import load_builtin

        return load_builtin(language, style)
    from crossview.tagging.other_languages import load_other_language

    return load_other_language(language, tagger.encoder, style)


def _choose_pipelines(names: Mapping[str, str], given: Mapping[str, str | Path]) -> dict[str, str]:
    """A pipeline for each language that spaCy is to tag."""
    from crossview.tagging.pipelines import how_to_install, installed_pipeline

    if strays := sorted(given.keys() - names.keys()):
        raise InputError(f"--pipeline names {strays[0]}, but the text is in {' and '.join(names)}.")
    chosen = {}
    for language, name in names.items():
        if name not in TAGGERS:
            raise InputError(f"--tagger must be one of {', '.join(TAGGERS)}, not {name}.")
        if name == "builtin" and language in given:
            raise InputError("--pipeline is for spaCy: drop it, or drop --tagger builtin.")
        found = _locate(given[language]) if language in given else None
        if name != "builtin" and (found := found or installed_pipeline(language)):
            chosen[language] = found
        elif name == "spacy":
            raise InputError(f"No spaCy pipeline is installed for {language}. {how_to_install(language)}")
        elif language not in (*OWN_LANGUAGES, *LEARNT_LANGUAGES):
            also = "Drop --tagger builtin. " if name == "builtin" else ""
            raise InputError(
                f"The builtin tagger does not know {language_name(language)}. {also}{how_to_install(language)}"
            )
    return chosen


def _locate(pipeline: str | Path) -> str:
    """A folder as an absolute path, since workers may run elsewhere; a package's name as it is."""
    folder = Path(pipeline).expanduser()
    if not (pipeline and folder.is_dir()):
        return str(pipeline)
    # A pipeline's package folder holds the pipeline itself one level down.
    inner = [config.parent for config in folder.glob("*/config.cfg")]
    return str((inner[0] if len(inner) == 1 and not (folder / "config.cfg").exists() else folder).resolve())


def _find_classifiers_encoder(choice: str | os.PathLike[str] | None, language: str) -> str:
    """The user's folder if it holds the default encoder, which alone the classifier can read, and else the Hub's."""
    from crossview.tagging.classifier import is_classifiers_encoder
    from crossview.tagging.pipelines import how_to_install
    from crossview.translation import DEFAULT_ENCODER, EncoderUnavailable, encoder_name, find_encoder

    name, cause = encoder_name(choice), "The encoder is turned off."
    if name is not None:
        folder = Path(name).expanduser()
        try:
            for source in [str(folder.resolve())] * folder.is_dir() + [DEFAULT_ENCODER]:
                if is_classifiers_encoder(find_encoder(source)):
                    return source
            cause = "The copy at hand is of another version."
        except EncoderUnavailable as error:
            cause = str(error)
    raise InputError(
        f"The builtin tagger needs the default encoder to tag {language_name(language)}. {cause} "
        f"Give --encoder {DEFAULT_ENCODER} or a folder that holds it, or do without it. {how_to_install(language)}"
    )


def _describe_builtin(language: str) -> dict[str, str]:
    if language in OWN_LANGUAGES:
        prefix, libraries = language, ["pymorphy3"] if language == "ru" else []
    else:
        prefix, libraries = "classifier", ["simplemma", "stopwordsiso"]
    files = sorted((file for file in DATA.iterdir() if file.name.startswith(prefix)), key=str)
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]
    return {"tagger": "builtin", "digest": digest, **{library: version(library) for library in libraries}}
