"""Which communities are compared."""

from collections.abc import Iterable, Sequence
from itertools import combinations

from crossview.corpus.prepared import Corpus
from crossview.errors import InputError

MAX_PAIRS = 2000
Pair = tuple[int, int]


def choose_pairs(corpus: Corpus, pairs: Iterable[Sequence[str]] | None) -> list[Pair]:
    """The named pairs of communities as numbers, or else all pairs."""
    names = [community.name for community in corpus.tagged.communities]
    if len(names) < 2:
        raise InputError("Contrasts need two communities. Give two sources, or divide one with --by COLUMN.")
    named = [_split(pair, names) if isinstance(pair, str) else tuple(pair) for pair in pairs or ()]
    for pair in named:
        if len(pair) != 2 or pair[0] == pair[1] or not set(pair) <= set(names):
            raise InputError(f"Cannot compare {','.join(map(str, pair))}: a pair is A,B, two of {', '.join(names)}.")
    numbered = {tuple(sorted(map(names.index, pair))) for pair in named or combinations(names, 2)}
    if len(numbered) > MAX_PAIRS:
        raise InputError(f"{len(numbered):,} pairs of communities are over the limit of {MAX_PAIRS:,}. Use --pair.")
    return sorted((first, second) for first, second in numbered)


def _split(pair: str, names: list[str]) -> tuple[str, ...]:
    """The two names in `A,B`, which may hold commas themselves."""
    cuts = [(pair[:at].strip(), pair[at + 1 :].strip()) for at, character in enumerate(pair) if character == ","]
    return next((cut for cut in cuts if set(cut) <= set(names)), (pair,))
