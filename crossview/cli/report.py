"""`crossview report`."""

from crossview.cli.options import RunFolder


def report(run: RunFolder) -> None:
    """Write report.html, one page that works offline. Its figures are also saved as SVG, and its evidence as CSV."""
    from crossview.report import report

    report(run)
