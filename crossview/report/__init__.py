"""The report: one offline HTML page, with its figures and tables as files."""

from crossview.report.evidence import Evidence, find_evidence
from crossview.report.stage import report

__all__ = ["Evidence", "find_evidence", "report"]
