"""How much of a run the page holds, so that it stays small whatever the corpus."""

from dataclasses import dataclass

SIZE_LIMIT = 14_000_000
"""Bytes of report.html."""


@dataclass(frozen=True)
class Detail:
    """Limits on what the page shows. The run's CSV files always hold everything.

    Attributes:
        communities: For each topic, those that use it most.
        words, documents: For each topic and community shown.
        findings: In all.
        others: Families, results for word groups, doubted words and near misses: this many of each.
        keywords: In all.
        pairs: Topic shares, tests of them, and notes that a topic is rare on one side: this many of each.
        lines: Concordance lines for each side of each finding.
    """

    communities: int
    words: int
    documents: int
    findings: int
    others: int
    keywords: int
    pairs: int
    lines: int

    @classmethod
    def fitting(cls, size: float, *, topics: int, communities: int, findings: int) -> "Detail":
        """The limits that make a page of ordinary words and ids come to less than about `size` bytes."""

        def within(least: int, value: float, most: int) -> int:
            return max(least, min(int(value), most))

        communities = min(communities, within(2, size / 2500 / topics, 40))
        findings = min(findings, int(size / (6000 if communities == 2 else 9000)))
        cards = topics * communities
        return cls(
            communities=communities,
            words=within(1, size / 400 / cards, 30),
            documents=within(0, size / 3000 / cards, 2),
            findings=findings,
            others=int(size / 70_000),
            keywords=int(size / 7000),
            pairs=int(size / 4000),
            lines=within(1, size / 1800 / (findings + topics), 8),
        )
