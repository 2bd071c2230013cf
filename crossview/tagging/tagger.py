"""Choosing a tagger, and running it."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crossview.errors import InputError
from crossview.progress import log
from crossview.reading.languages import has_word_list
from crossview.tagging.batch import Engine, TaggedBatch, tag_in_pieces
from crossview.tagging.lexicon import DATA, OWN_LANGUAGES
from crossview.tagging.spelling import Style

if TYPE_CHECKING:
    import pandas as pd

TAGGERS = ("auto", "builtin", "spacy")
WORD_CLASSES = (
    *("NOUN", "PROPN", "VERB", "ADJ", "ADV", "AUX", "INTJ", "PRON", "DET", "NUM", "ADP", "PART", "CCONJ", "SCONJ"),
)
_CHARACTERS_AT_ONCE = {"builtin": 1_000_000, "spacy": 40_000}


@dataclass(frozen=True)
class Tagger:
    """A choice of tagger. It is small enough to send with every job; each process loads the data once.

    Attributes:
        name: `builtin` or `spacy`.
        kinds: `topic` or `perspective`, for each part of speech that is kept.
        description: Everything that decides the output, fit for JSON.
        pipelines: spaCy's pipeline for each language.
        parts_of_speech: The dictionary's tags, for the languages that the builtin tagger has no lexicon of.
    """

    name: str
    kinds: dict[str, str]
    description: dict[str, Any]
    pipelines: dict[str, str] = field(default_factory=dict)
    parts_of_speech: dict[str, str] = field(default_factory=dict, repr=False)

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
    name: str,
    languages: Sequence[str],
    pipelines: Mapping[str, str | Path] | None = None,
    *,
    topic_pos: Iterable[str] | None = None,
    perspective_pos: Iterable[str] | None = None,
    dictionary: "Callable[[], pd.DataFrame] | None" = None,
) -> Tagger:
    """Settle which tagger runs, say so, and refuse now what would fail later.

    Args:
        name: `builtin`, `spacy`, or `auto` for spaCy if every language has a pipeline.
        languages: ISO 639-1 codes, in the order of the dictionary's columns.
        pipelines: A spaCy pipeline's name or folder, by language. Installed ones are found without it.
        topic_pos, perspective_pos: See `word_kinds`.
        dictionary: Returns the table from `read_dictionaries`. Called only if the builtin tagger needs its tags.
    """
    from crossview.tagging.pipelines import describe_pipeline

    kinds = word_kinds(topic_pos, perspective_pos)
    chosen = _choose_pipelines(name, languages, pipelines or {})
    if chosen:
        described = {language: describe_pipeline(pipeline, language) for language, pipeline in chosen.items()}
        log.info("Tagging with spaCy: %s.", ", ".join(each["pipeline"] for each in described.values()))
        return Tagger("spacy", kinds, {"name": "spacy", "kinds": kinds, "languages": described}, pipelines=chosen)
    others = [language for language in languages if language not in OWN_LANGUAGES]
    tags = {language: _dictionary_tags(language, languages, dictionary) for language in others}
    described = {language: _describe_builtin(language, tags.get(language)) for language in languages}
    log.info("Tagging with the builtin tagger.")
    for language in others:
        log.warning("%s gets its parts of speech from the dictionary, without context. spaCy does better.", language)
    return Tagger("builtin", kinds, {"name": "builtin", "kinds": kinds, "languages": described}, parts_of_speech=tags)


def tag_batch(tagger: Tagger, language: str, texts: Sequence[str]) -> TaggedBatch:
    """The topic words and perspective words of some texts. A text's result does not depend on the other texts.

    >>> tag_batch(choose_tagger("builtin", ["en"]), "en", ["We saw the cuts."]).words
    [('cut', 'NOUN'), ('see', 'VERB')]
    """
    return tag_in_pieces(_engine(tagger, language), texts, language, tagger.kinds, _CHARACTERS_AT_ONCE[tagger.name])


def _engine(tagger: Tagger, language: str) -> Engine:
    if language not in tagger.description["languages"]:
        raise InputError(f"This tagger was chosen for {', '.join(tagger.description['languages'])}, not {language}.")
    style = Style(**tagger.description.get("styles", {}).get(language, {}))
    if tagger.name == "spacy":
        from crossview.tagging.pipelines import tag_with_pipeline

        return partial(tag_with_pipeline, tagger.pipelines[language], style)
    if language not in tagger.parts_of_speech:
        from crossview.tagging.builtin import load_builtin

        return load_builtin(language, style)
    from crossview.tagging.other_languages import load_other_language

    return load_other_language(language, tagger.parts_of_speech[language], style)


def _choose_pipelines(name: str, languages: Sequence[str], given: Mapping[str, str | Path]) -> dict[str, str]:
    """A pipeline for every language, or nothing if the builtin tagger is to run."""
    from crossview.tagging.pipelines import installed_pipeline

    if name not in TAGGERS:
        raise InputError(f"--tagger must be one of {', '.join(TAGGERS)}, not {name}.")
    if strays := sorted(given.keys() - set(languages)):
        raise InputError(f"--pipeline names {strays[0]}, but the text is in {' and '.join(languages)}.")
    if name == "builtin":
        if given:
            raise InputError("--pipeline is for spaCy: drop it, or drop --tagger builtin.")
        return {}
    located = {language: _locate(pipeline) for language, pipeline in given.items()}
    found = {language: located.get(language) or installed_pipeline(language) or "" for language in languages}
    missing = " or ".join(language for language, pipeline in found.items() if not pipeline)
    if missing and name == "spacy":
        raise InputError(
            f"No spaCy pipeline is installed for {missing}: install one, or give --pipeline LANGUAGE=PATH."
        )
    if missing and any(found.values()):
        log.warning("There is no spaCy pipeline for %s, so all the languages get the builtin tagger.", missing)
    return {} if missing else found


def _locate(pipeline: str | Path) -> str:
    """A folder as an absolute path, since workers may run elsewhere; a package's name as it is."""
    folder = Path(pipeline).expanduser()
    if not (pipeline and folder.is_dir()):
        return str(pipeline)
    # A pipeline's package folder holds the pipeline itself one level down.
    inner = [config.parent for config in folder.glob("*/config.cfg")]
    return str((inner[0] if len(inner) == 1 and not (folder / "config.cfg").exists() else folder).resolve())


def _dictionary_tags(language: str, languages: Sequence[str], dictionary: "Callable[[], pd.DataFrame] | None") -> str:
    from crossview.tagging.other_languages import pack_parts_of_speech

    instead = "install a spaCy pipeline for it, or give tagged text (CoNLL-U)"
    if not has_word_list(language):
        raise InputError(f"The builtin tagger does not know the language {language}: {instead}.")
    tags = pack_parts_of_speech(dictionary(), languages, language) if dictionary and len(languages) == 2 else ""
    if not tags:
        raise InputError(f"The builtin tagger needs a two-language run's dictionary to tag {language}: {instead}.")
    return tags


def _describe_builtin(language: str, dictionary_tags: str | None) -> dict[str, str]:
    if dictionary_tags is not None:
        data, libraries = dictionary_tags.encode(), ["simplemma"]
    else:
        files = sorted((file for file in DATA.iterdir() if file.name.startswith(language)), key=str)
        data, libraries = b"".join(file.read_bytes() for file in files), ["pymorphy3"] if language == "ru" else []
    versions = {library: version(library) for library in libraries}
    return {"tagger": "builtin", "digest": hashlib.sha256(data).hexdigest()[:12], **versions}
