"""`crossview demo`."""

from pathlib import Path

from crossview.cli.options import NewRunFolder, Overwrite, Seed, Threads, given


def demo(
    output: NewRunFolder = Path("demo"), seed: Seed = None, overwrite: Overwrite = False, threads: Threads = None
) -> None:
    """Go from raw text to a report, on a synthetic corpus. It is in English and Spanish, with planted contrasts."""
    options = given(locals())
    from crossview.demo import demo

    demo(**options)
