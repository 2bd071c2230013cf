"""The choices of an analysis, and their limits."""

from collections.abc import Sequence
from dataclasses import dataclass

from crossview.errors import InputError

MIN_AUTHORS = 50
MIN_CLUSTERS = 20
SIGNIFICANT = 0.05
_RANGES = {
    "min_authors": (1, 10**9),
    "max_terms": (2, 20_000),
    "regions": (0, 100),
    "depth": (1, 3),
    "max_conjunctions": (1, 200),
    "seed": (0, 2**32 - 1),
}


@dataclass(frozen=True)
class AssociationSettings:
    """What `find_associations` takes besides the data.

    Attributes:
        min_authors: A term must be used by this many authors. None: 40, or a tenth of the authors if that is fewer.
        max_terms: Beyond this many, only the terms with the most authors are kept.
        plain_frequencies: Regress on relative frequencies as they are, not on their standardised square roots.
        regions: Geographic clusters. None: one for each 100 authors, from 4 to 12. 0: none.
        depth: The most conditions in one conjunction.
    """

    min_authors: int | None = None
    max_terms: int = 10_000
    plain_frequencies: bool = False
    regions: int | None = None
    depth: int = 2
    max_conjunctions: int = 40
    seed: int = 0

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                raise InputError(f"--{name.replace('_', '-')} must be from {least} to {most:,}, not {value}.")

    def authors_for_a_term(self, authors: int) -> int:
        return self.min_authors or min(40, authors // 10)


def split_names(names: str | Sequence[str]) -> list[str]:
    """Column names from a list, or from one string with commas."""
    return [name.strip() for name in (names.split(",") if isinstance(names, str) else names) if name.strip()]
