"""`crossview concordance` and `crossview sketch`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crossview.cli.options import RunFolder

if TYPE_CHECKING:
    import pandas as pd

_CsvFile = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write every row to this CSV file.")
]
_LINES_SHOWN, _WORDS_SHOWN, _CONTEXT_SHOWN = 20, 10, 45


def concordance(
    run: RunFolder,
    word: Annotated[str, typer.Argument(metavar="WORD", help="A lemma, or any word or phrase.", show_default=False)],
    topic: Annotated[int | None, typer.Option(metavar="K", help="Only the uses in this topic.")] = None,
    output: _CsvFile = None,
) -> None:
    """Show a word or phrase in context, in each community."""
    from crossview.contrasts import concordance

    lines = concordance(run, word, topic=topic)
    if lines.empty:
        _show(f"{word!r} is not used in {'this corpus' if topic is None else f'topic {topic}'}.")
    for community, own in lines.groupby("community", sort=False):
        shown = own.sample(0 if output else min(len(own), _LINES_SHOWN), random_state=0).sort_index()
        rest = f". Here are {len(shown)} at random; -o FILE writes all" if 0 < len(shown) < len(own) else ""
        _show(f"{community}: {len(own):,} uses in {own['id'].nunique():,} documents{rest}.")
        for left, found, right, name in shown[["left", "word", "right", "id"]].to_numpy():
            line = f"{left[-_CONTEXT_SHOWN:]:>{_CONTEXT_SHOWN}}[{found}]{right[:_CONTEXT_SHOWN]:{_CONTEXT_SHOWN}}"
            _show(f"{line}  {name}")
    _write(lines, output)


def sketch(
    run: RunFolder,
    noun: Annotated[
        str,
        typer.Argument(metavar="NOUN", help="A noun or phrase, or several with commas between.", show_default=False),
    ],
    pairs: Annotated[
        list[str] | None, typer.Option("--pair", metavar="A,B", help="Compare only these two communities. Repeatable.")
    ] = None,
    output: _CsvFile = None,
) -> None:
    """Show the adjectives and verbs that go with a noun. Test which of them one community uses more."""
    from crossview.contrasts import sketch
    from crossview.contrasts.result import FINDING_LEVEL

    rows = sketch(run, noun, pairs=pairs)
    found = rows["q"] <= FINDING_LEVEL
    for (community, versus), own in rows.assign(found=found).groupby(["community", "versus"]):
        name, uses, versus_uses = own[["noun", "uses", "versus_uses"]].iloc[0]
        _show(f"More often with {name} in {community} ({uses:,} uses) than in {versus} ({versus_uses:,} uses):")
        for relation, words in own.sort_values(["found", "count"], ascending=False).groupby("relation"):
            listed = words[["word", "found", "count", "versus_count"]].head(_WORDS_SHOWN).to_numpy()
            cells = (f"{word}{'*' * differs} {count:.0f}:{other:.0f}" for word, differs, count, other in listed)
            _show(f"  {relation + ':':13}{', '.join(cells)}")
    _show(f"{found.sum():,} of {rows['p'].count():,} tested words differ (*, q ≤ 0.05). The others may lean by chance.")
    _write(rows, output)


def _show(line: str) -> None:
    """A document's control characters must not reach the terminal."""
    typer.echo("".join(character if character.isprintable() else " " for character in line))


def _write(table: pd.DataFrame, output: Path | None) -> None:
    from crossview.storage import write_csv

    if output:
        write_csv(table, output)
        _show(f"Wrote {len(table):,} rows to {output}.")
