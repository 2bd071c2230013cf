"""Options that several commands take, each declared once."""

from collections import Counter
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option
from typer.core import TyperGroup

from crossview.errors import InputError

Command = Callable[..., None]

RunFolder = Annotated[Path, Argument(metavar="RUN", help="A run folder.", show_default=False)]
NewRunFolder = Annotated[Path, Option("--output", "-o", metavar="RUN", help="The run folder to make.")]
OutputFolder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")]
Sources = Annotated[
    list[str],
    Argument(
        metavar="SOURCES",
        help="en=PATH es=PATH; or NAME:LANGUAGE=PATH for each community; or PATH with --by and --language.",
        show_default=False,
    ),
]
Threads = Annotated[int | None, Option(metavar="N", help="Cores to use. The result is the same. [default: all]")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster.")]
Seed = Annotated[int | None, Option(metavar="S", help="The same seed gives the same result. [default: 0]")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a model trained in RUN.")]
Preset = Annotated[str | None, Option(metavar="NAME", help="paper sets all of the paper's choices.")]
TextColumn = Annotated[str | None, Option(metavar="COLUMN", help="Where the text is. [default: text]")]
Sampler = Annotated[str | None, Option(metavar="NAME", help="exact or paper. [default: exact]")]
_VocabularySize = Annotated[int | None, Option(metavar="N", help="At most this many in each language. [default: 5000]")]


class OptionsOnce(TyperGroup):
    """Refuses a single-valued option that is given twice, of which only the last would count."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        resolved = super().resolve_command(ctx, args)
        command: Any = resolved[1]
        rest = list(resolved[2])
        while isinstance(command, TyperGroup) and rest:
            command = command.get_command(ctx, rest.pop(0))
        if command is not None:
            # Other mistakes are left to the command itself, which shows its own usage.
            lenient = command.context_class(command, parent=ctx, resilient_parsing=True)
            for option, times in Counter(command.make_parser(lenient).parse_args(rest)[2]).items():
                if times > 1 and not option.multiple and not option.is_flag:
                    raise InputError(f"{max(option.opts, key=len)} takes one value, and was given {times} times.")
        return resolved


def with_options(*groups: Command) -> Callable[[Command], Command]:
    """Give a command the parameters of each group, in place of its `**options`."""

    def decorate(command: Command) -> Command:
        every = (parameter for function in (command, *groups) for parameter in signature(function).parameters.values())
        named = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in every if each.kind != Parameter.VAR_KEYWORD]
        command.__signature__ = Signature(named)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in named}
        return command

    return decorate


def whole_numbers(text: str | None) -> tuple[int, ...] | None:
    try:
        return None if text is None else tuple(map(int, text.split(",")))
    except ValueError:
        raise BadParameter("give whole numbers with commas between them.") from None


def _topic_count(text: str | None) -> int | str | None:
    try:
        return text if text in (None, "auto") else int(text)
    except ValueError:
        raise BadParameter("give a whole number, or auto.") from None


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user gave, as the Python functions take them."""
    if pipelines := options.get("pipelines"):
        if not all("=" in each for each in pipelines):
            raise BadParameter("give LANGUAGE=NAME or LANGUAGE=PATH.", param_hint="--pipeline")
        options = options | {"pipelines": dict(each.split("=", 1) for each in pipelines)}
    return {name: value for name, value in options.items() if value is not None and value is not False}


def reading(
    by: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="The column that names each row's community. Two are crossed.")
    ] = None,
    metadata: Annotated[Path | None, Option(metavar="FILE", help="A table about the documents.")] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Of documents that are not in Unicode. [default: guessed]")
    ] = None,
    language: Annotated[str | None, Option(metavar="CODE", help="The language of sources that name none.")] = None,
    text_column: TextColumn = None,
    group_by: Annotated[
        str | None, Option(metavar="COLUMN", help="Join rows with the same value, such as an author's tweets.")
    ] = None,
    pipelines: Annotated[
        list[str] | None, Option("--pipeline", metavar="LANGUAGE=NAME", help="A spaCy pipeline, by name or path.")
    ] = None,
) -> None: ...


def preparing(
    encoder: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Finds translations and families of words: a model's name, a folder, or none. "
            "[default: paraphrase-multilingual-MiniLM-L12-v2]",
        ),
    ] = None,
    dictionaries: Annotated[
        list[Path] | None, Option("--dictionary", metavar="FILE", help="More evidence of translations. Repeatable.")
    ] = None,
    corrections: Annotated[Path | None, Option(metavar="FILE", help="Your own word pairs to add and to veto.")] = None,
    no_links: Annotated[bool, Option("--no-links", help="Model the languages apart, untranslated.")] = False,
    cluster: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="Documents with the same value, such as a speech, are related; or none. [default: from the columns]",
        ),
    ] = None,
    tagger: Annotated[str | None, Option(metavar="NAME", help="auto, builtin or spacy. [default: auto]")] = None,
    topic_pos: Annotated[str | None, Option(metavar="TAGS", help="Topic words. [default: NOUN,PROPN]")] = None,
    perspective_pos: Annotated[
        str | None, Option(metavar="TAGS", help="Perspective words. [default: VERB,ADJ]")
    ] = None,
    topic_words: _VocabularySize = None,
    perspective_words: _VocabularySize = None,
    unlinked_words: Annotated[
        int | None,
        Option(metavar="N", help="Keep topic words with no translation only among the N commonest. [default: 1000]"),
    ] = None,
    min_count: Annotated[
        int | None,
        Option(metavar="N", help="Leave out words with fewer tokens. [default: 1 to 5, by the corpus's size]"),
    ] = None,
    max_share: Annotated[
        float | None, Option(metavar="SHARE", help="Leave out words that are in a greater share of the documents.")
    ] = None,
    min_topic_words: Annotated[
        int | None, Option(metavar="N", help="Drop documents with fewer topic words. [default: 1]")
    ] = None,
    stop_words: Annotated[Path | None, Option(metavar="FILE", help="Lemmas to leave out, one on each line.")] = None,
    phrases: Annotated[
        str | None,
        Option(metavar="FILE", help="Phrases to join besides those that are found, one on each line; none finds none."),
    ] = None,
    keep_duplicates: Annotated[bool, Option("--keep-duplicates", help="Keep copies and near-copies.")] = False,
    keep_boilerplate: Annotated[
        bool, Option("--keep-boilerplate", help="Keep footers and other sentences that many documents repeat.")
    ] = False,
    keep_spellings: Annotated[
        bool, Option("--keep-spellings", help="Take spelling, capitals, accents and mojibake as they come.")
    ] = False,
    keep_adjectives: Annotated[
        bool, Option("--keep-adjectives", help="Keep adjectives such as Dutch and many as perspective words.")
    ] = False,
    keep_other_languages: Annotated[
        bool, Option("--keep-other-languages", help="Keep documents that are not in their source's language.")
    ] = False,
    keep_local_names: Annotated[
        bool, Option("--keep-local-names", help="Keep names that only one language's documents use.")
    ] = False,
) -> None: ...


def training(
    topics: Annotated[
        str | None,
        Option(
            metavar="K",
            callback=_topic_count,
            help="A number, or auto to choose by held-out perplexity. [default: from the corpus's size]",
        ),
    ] = None,
    variant: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="multiple-static, single-static or single-infer, then -include or -relegate. "
            "[default: multiple-static-include]",
        ),
    ] = None,
    seeds: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Start named topics from your nouns: a table with columns label, word [, language]."
        ),
    ] = None,
    chains: Annotated[int | None, Option(metavar="C", help="More than 1 measures stability. [default: 1]")] = None,
    match_at: Annotated[
        str | None, Option(metavar="SWEEPS", callback=whole_numbers, help="When an infer variant matches words again.")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Go on after an interruption or, with more --sweeps, extend a finished run.")
    ] = False,
) -> None: ...


def sampling(
    sweeps: Annotated[int | None, Option(metavar="N", help="Passes over the corpus. [default: 1000]")] = None,
    sampler: Sampler = None,
    seed: Seed = None,
    alpha: Annotated[
        float | None, Option(help="Prior weight of each topic in a document. [default: 50 / topics, or less]")
    ] = None,
    beta: Annotated[float | None, Option(help="Prior weight of each concept in a topic. [default: 0.02]")] = None,
    perspective_beta: Annotated[float | None, Option(help="The same for perspective words. [default: 0.02]")] = None,
    shards: Annotated[
        int | None, Option(metavar="N", help="Parts of each language sampled side by side; 1 is exact.")
    ] = None,
) -> None: ...


def testing(
    test: Annotated[
        str | None,
        Option(metavar="NAME", help="documents, or paper, which gives many false findings. [default: documents]"),
    ] = None,
    pairs: Annotated[
        list[str] | None,
        Option("--pair", metavar="A,B", help="Compare only these two communities. Repeatable. [default: every pair]"),
    ] = None,
    groups: Annotated[
        Path | None,
        Option(metavar="FILE", help="Words to test together: a table with columns group, word [, language, pos]."),
    ] = None,
    adjust: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Numbers, dates or categories to hold equal. Repeatable.")
    ] = None,
    over: Annotated[
        str | None, Option(metavar="COLUMN", help="Follow topic shares and findings over these dates or numbers.")
    ] = None,
) -> None: ...


def working(
    preset: Preset = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None: ...
