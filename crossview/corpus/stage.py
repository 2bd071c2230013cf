"""The `prepare` stage, and tagging new documents as a run's were."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crossview.corpus.build import build_corpus
from crossview.corpus.cleaning import as_tagged, clean, without_stored_boilerplate
from crossview.corpus.clusters import discover_groups, find_clusters
from crossview.corpus.inputs import identify, phrase_settings, read_stop_words, reading_settings
from crossview.corpus.intake import Intake
from crossview.corpus.outputs import report_cleaning, write_outputs
from crossview.corpus.phrases import join_phrases, with_stored_phrases, without_phrases
from crossview.corpus.prepared import Corpus
from crossview.corpus.settings import CorpusSettings, choose_settings
from crossview.corpus.tagged import TaggedCorpus
from crossview.dictionaries.combine import Dictionary, PairTables, list_dictionaries, read_by_language_pair
from crossview.dictionaries.direction import describe
from crossview.errors import InputError
from crossview.parallel import Workers
from crossview.progress import log
from crossview.reading import parse_sources, read_documents
from crossview.storage import Run
from crossview.storage.files import StrPath
from crossview.tagging import choose_tagger, word_kinds
from crossview.translation import Encoder, EncoderUnavailable, ShareSettings, encoder_name, find_encoder


def prepare(
    sources: Any,
    output: StrPath,
    *,
    encoder: StrPath | None = None,
    dictionaries: Dictionary | Iterable[Dictionary] | None = (),
    corrections: Dictionary | None = None,
    no_links: bool = False,
    by: str | Iterable[str] | None = None,
    language: str | None = None,
    metadata: StrPath | pd.DataFrame | None = None,
    encoding: str | None = None,
    text_column: str = "text",
    group_by: str | None = None,
    cluster: str | None = None,
    tagger: str = "auto",
    pipelines: Mapping[str, str | Path] | None = None,
    topic_pos: str | Iterable[str] | None = None,
    perspective_pos: str | Iterable[str] | None = None,
    preset: str | None = None,
    topic_words: int | None = None,
    perspective_words: int | None = None,
    unlinked_words: int | None = None,
    min_count: int | None = None,
    max_share: float | None = None,
    min_topic_words: int | None = None,
    stop_words: StrPath | Iterable[str] | None = None,
    phrases: StrPath | Iterable[str] | None = None,
    keep_duplicates: bool = False,
    keep_boilerplate: bool = False,
    keep_spellings: bool = False,
    keep_adjectives: bool = False,
    keep_other_languages: bool = False,
    keep_local_names: bool = False,
    overwrite: bool = False,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Corpus:
    """Read and tag documents, link their languages, choose a vocabulary, and store it all in a run folder.

    If tagging is interrupted, the same call carries on where it stopped.

    Args:
        sources: `["en=news.csv", "es=noticias.csv"]`, `{"en": frame, "lima:es": texts}`, or a path or DataFrame.
        output: The run folder.
        encoder: The model that finds translations and families of words: its name, its folder, or `"none"`.
        dictionaries: Files of translations, in either direction. Each two languages need one only without an encoder.
        corrections: The user's own file of pairs to add and to veto.
        no_links: Model several languages with no encoder and no dictionary. They can then share no topic.
        by: The column that names each document's community, or several columns to cross.
        metadata: A table about the documents, joined by file name or by a column that both have.
        encoding: That of documents which are not in Unicode. By default it is guessed.
        language: The language of the sources that do not give theirs.
        group_by: Join the rows that have the same value in this column into one document.
        cluster: Documents with the same value in this column are not independent. By default such a column is
            looked for; with `none` it is not.
        tagger: `auto`, `builtin` or `spacy`. `pipelines` gives a spaCy pipeline's name or path for each language.
        topic_pos, perspective_pos: The Universal Dependencies tags of each kind of word.
        preset: `paper` for the paper's choices. `CorpusSettings` describes the six arguments that follow it.
        stop_words: Lemmas to leave out, or a file with one on each line.
        phrases: Phrases to join besides those that are found, or a file with one on each line. `"none"` finds none.
        keep_duplicates: Keep documents that repeat, or nearly repeat, an earlier one of their community.
        keep_boilerplate, keep_spellings, keep_adjectives, keep_other_languages: See `CorpusSettings`.
        keep_local_names: Keep names that only one of the languages uses, at the cost of fewer shared topics.
        overwrite: Allow the loss of a model trained in `output`.
        threads, scheduler: Work on this many cores (default: all), or on the Dask scheduler at this address.

    Example:
        >>> corpus = prepare("speeches.csv", "run", by="party", language="en")
        >>> corpus.dropped
    """
    workers = Workers(threads, scheduler)
    parsed = parse_sources(sources, by, language, encoding=encoding, metadata=metadata)
    no_cluster = cluster is not None and cluster.lower() == "none"
    named_cluster = None if no_cluster else cluster
    settings = choose_settings(
        preset,
        keep_duplicates,
        topic_words=topic_words,
        perspective_words=perspective_words,
        unlinked_words=unlinked_words,
        min_count=min_count,
        max_share=max_share,
        min_topic_words=min_topic_words,
        stop_words=read_stop_words(stop_words, [source.language for source in parsed]),
        keep_local_names=keep_local_names or None,
        keep_boilerplate=keep_boilerplate or None,
        keep_spellings=keep_spellings or None,
        keep_adjectives=keep_adjectives or None,
        keep_other_languages=keep_other_languages or None,
        discover_clusters=False if no_cluster else None,
        **phrase_settings(phrases),
    )
    kinds = word_kinds(topic_pos, perspective_pos)
    listed, corrected = list_dictionaries(dictionaries), list_dictionaries(corrections)
    model = None if encoder is None and (no_links or settings.dictionary_links) else encoder_name(encoder)
    check_translation = partial(_check_translation, listed + corrected, model, no_links=no_links, settings=settings)
    check_translation({source.language for source in parsed if source.language})

    run = Run(output)
    record: dict[str, Any] = {"preset": preset}
    with run.stage("prepare", record, overwrite) as folder:
        unplaced: list[str] = []
        intake = Intake(read_documents(parsed, group_by, text_column, unplaced=unplaced), kinds, settings)
        check_translation(set(intake.languages))
        intake.check_languages()
        if named_cluster is not None:
            find_clusters(intake.documents, named_cluster)
        tables = {}
        if (listed or corrected) and len(intake.languages) > 1:
            tables = read_by_language_pair(listed, intake.languages, corrections=corrected)
        elif listed or corrected:
            log.warning("All documents are in one language, so the dictionaries are not used.")
        chosen = None
        if intake.untagged():
            raw = [code for code in intake.languages if code in (*intake.untagged(), *(pipelines or ()))]
            chosen = choose_tagger(tagger, raw, pipelines, encoder=encoder, **_classes(kinds))
            chosen = chosen.with_styles(intake.styles())
        found = _obtain_encoder(model, encoder is None, intake.languages, tables)
        record["tagging_fingerprint"] = fingerprint = intake.fingerprint(chosen) if chosen else None
        earlier = _tagged_before(run, fingerprint)
        tagged = intake.with_tokens_of(earlier) if earlier else intake.tag(chosen, workers, run.checkpoints("prepare"))
        changed = run.record("prepare")["cleaning"] if earlier else {}
        changed = {name: changed.get(name, 0) or count for name, count in intake.changed.items()}
        foreign = intake.foreign_documents()
        own = np.arange(len(tagged.texts))
        counted = intake.is_running_text & ~np.isin(own, list(foreign))
        cleaned = clean(tagged, counted, settings)
        del tagged, earlier
        # Dictionaries translate single words, so without an encoder a phrase would only lose its links.
        finds = settings.find_phrases and (found is not None or not tables)
        counted &= (cleaned.original == own) & finds
        joined = join_phrases(cleaned.tagged, intake.is_running_text, counted, settings.phrases)
        cleaned = cleaned._replace(tagged=joined.tagged)
        corpus = build_corpus(
            cleaned.tagged,
            tables,
            settings,
            cluster=named_cluster,
            unplaced=unplaced,
            copy_of=cleaned.original,
            foreign=foreign,
            encoder=found,
            workers=workers,
        )
        if settings.discover_clusters:
            corpus = _with_groups(corpus, *parsed[0].by, group_by)

        record["settings"] = {
            **reading_settings(parsed[0]),
            "text_column": text_column,
            "group_by": group_by,
            "cluster": cluster,
            "kinds": kinds,
            "encoder": model,
            **asdict(settings),
        }
        record["tagger"] = chosen and chosen.description
        record["encoder"] = found and found.description
        record["shares"] = asdict(ShareSettings()) if len(corpus.shares) else None
        record["inputs"] = [{"name": each.name, "language": each.language, **identify(each.path)} for each in parsed]
        record["dictionaries"] = [identify(table) for table in listed if tables]
        record["corrections"] = [identify(table) for table in corrected if tables]
        record |= write_outputs(folder, corpus)
        record["phrases"] = joined.report(folder)
        record |= report_cleaning(folder, corpus, cleaned, changed, record["tagger"], named_cluster is None)
    return corpus


def tag_like(
    run: StrPath,
    sources: Any,
    *,
    by: str | Iterable[str] | None = None,
    language: str | None = None,
    metadata: StrPath | pd.DataFrame | None = None,
    encoding: str | None = None,
    text_column: str | None = None,
    group_by: str | None = None,
    pipelines: Mapping[str, str | Path] | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
) -> TaggedCorpus:
    """Tag new documents with a run's tagger and word classes, leave out its boilerplate and join its phrases.

    Every row read is a document, in order: none is dropped as a copy or for its language.
    The result's `words` begin with the run's, row for row; rows beyond those are words that the run never saw.
    Its communities are the new sources' own, so their order and that of their languages may differ from the run's.
    A spaCy pipeline is code, so none is loaded on a run's word: it must be installed, or given in `pipelines`.
    """
    stored = Run(run)
    known, record = stored.corpus().tagged, stored.record("prepare")
    settings = record["settings"]
    if language is None and len(known.languages) == 1:
        language = known.languages[0]
    parsed = parse_sources(sources, by, language, encoding=encoding, metadata=metadata)
    documents = read_documents(parsed, group_by, text_column or settings["text_column"])
    # A run that does not record these choices was made without them.
    kept = {name: settings.get(name, True) for name in ("keep_spellings", "keep_adjectives")}
    intake = Intake(documents, settings["kinds"], CorpusSettings(**kept))
    for code in intake.languages:
        if code not in known.languages:
            raise InputError(f"{stored.path} is a run in {' and '.join(known.languages)}, so it cannot take {code}.")
    intake.check_languages()
    chosen = None
    if intake.untagged():
        names = {code: each["tagger"] for code, each in (record["tagger"] or {}).get("languages", {}).items()}
        raw = [code for code in known.languages if code in (*names, *intake.untagged(), *(pipelines or ()))]
        chosen = choose_tagger(names, raw, pipelines, encoder=settings.get("encoder"), **_classes(settings["kinds"]))
        chosen = chosen.with_styles(record["tagger"].get("styles", {}) if record["tagger"] else intake.styles())
        if record["tagger"] not in (None, chosen.description):
            log.warning("This tagger or its version is not the one in run.json, so some words may be read differently.")
    tagged = intake.tag(chosen, Workers(threads, scheduler), known_words=known.words)
    return with_stored_phrases(without_stored_boilerplate(tagged, stored.path), intake.is_running_text, stored.path)


def _with_groups(corpus: Corpus, *used: str | None) -> Corpus:
    """With the sources that its columns show, and the clusters too unless the user has named them."""
    cluster, source = discover_groups(corpus.tagged, corpus.document_is_modelled, (*used, corpus.cluster_column))
    if cluster and corpus.cluster_column is None:
        corpus = replace(corpus, cluster_of_document=cluster.codes, cluster_column=cluster.column)
    return replace(corpus, source_of_document=source.codes, source_column=source.column) if source else corpus


def _tagged_before(run: Run, fingerprint: str | None) -> TaggedCorpus | None:
    """Tagging is the slow part, and a change of dictionary or vocabulary need not repeat it."""
    if fingerprint and run.has("prepare") and run.record("prepare").get("tagging_fingerprint") == fingerprint:
        with suppress(InputError):
            tagged = as_tagged(without_phrases(run.corpus().tagged, run.path), run.path)
            log.info("The texts and the tagger are as before, so the stored tags are used.")
            return tagged
    return None


def _classes(kinds: Mapping[str, str]) -> dict[str, Any]:
    return {f"{kind}_pos": [pos for pos in kinds if kinds[pos] == kind] for kind in ("topic", "perspective")}


def _check_translation(
    paths: list[Path | pd.DataFrame], encoder: str | None, languages: set[str], no_links: bool, settings: CorpusSettings
) -> None:
    for path in paths:
        if isinstance(path, Path) and not path.exists():
            raise InputError(f"The dictionary {path} does not exist.")
    if no_links and (paths or encoder):
        raise InputError(f"--no-links cannot go with {'a dictionary' if paths else 'an encoder'}. Leave out one.")
    if len(languages) > 2 and settings.dictionary_links:
        raise InputError(f"--preset paper is for one or two languages, and this run has {len(languages)}.")
    if len(languages) > 1 and not (paths or no_links) and (encoder is None or settings.dictionary_links):
        case = "With --preset paper" if settings.dictionary_links else "Without an encoder"
        raise InputError(
            f"{case}, {' and '.join(sorted(languages))} can share topics only through a dictionary. "
            "Add --dictionary FILE, or --no-links to model them apart."
        )


def _obtain_encoder(name: str | None, is_default: bool, languages: Sequence[str], tables: PairTables) -> Encoder | None:
    """A run goes on without the default encoder if it can. This comes before the tagging, so a failure wastes none."""
    cause, unlisted = (
        "No encoder is used.",
        [both for both in combinations(languages, 2) if not len(tables.get(both, ()))],
    )
    if name is not None:
        try:
            return find_encoder(name)
        except EncoderUnavailable as error:
            if not is_default or unlisted:
                advice = "Try again, or give --encoder FOLDER, or --encoder none" + " with a --dictionary" * (
                    len(languages) > 1
                )
                raise InputError(f"{error} {advice}.") from None
            cause = str(error)
    if tables and unlisted and len(languages) > 2:
        raise InputError(f"Without an encoder each two languages need a dictionary; {describe(unlisted[0])} have none.")
    if tables and not unlisted:
        log.warning("%s Translations come from the dictionary alone, and there are no families of words.", cause)
    elif name is not None:
        log.warning("%s The run goes on, without families of words.", cause)
    return None
