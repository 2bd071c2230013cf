"""Which communities are compared."""

from collections.abc import Iterable, Sequence
from itertools import combinations

from crossview.corpus.prepared import Corpus
from crossview.errors import InputError

MAX_PAIRS = 2000
Pair = tuple[int, int]
REST, THE_REST = -1, "the rest"
"""A pair's second number, and its name, where a community is compared with all the others together."""


def choose_pairs(corpus: Corpus, pairs: Iterable[Sequence[str]] | None, with_rest: bool = True) -> list[Pair]:
    """The named pairs of communities as numbers, or else all pairs and, of three or more, each against the rest."""
    names = [community.name for community in corpus.tagged.communities]
    if len(names) < 2:
        raise InputError("Contrasts need two communities. Give two sources, or divide one with --by COLUMN.")
    rest = [THE_REST] if with_rest and len(names) > 2 and THE_REST not in names else []
    named = [_split(pair, names + rest) if isinstance(pair, str) else tuple(pair) for pair in pairs or ()]
    for pair in named:
        if len(pair) != 2 or pair[0] == pair[1] or not set(pair) <= set(names + rest):
            raise InputError(
                f"Cannot compare {','.join(map(str, pair))}: a pair is A,B, two of {', '.join(names + rest)}."
            )
    numbered = {tuple(sorted(map((names + rest).index, pair))) for pair in named or combinations(names + rest, 2)}
    if len(numbered) > MAX_PAIRS:
        raise InputError(f"{len(numbered):,} pairs of communities are over the limit of {MAX_PAIRS:,}. Use --pair.")
    return [(first, REST if second == len(names) else second) for first, second in sorted(numbered)]


def second_side(corpus: Corpus, pair: Pair) -> list[int]:
    others = [number for number in range(len(corpus.tagged.communities)) if number != pair[0]]
    return others if pair[1] == REST else [pair[1]]


def names_of(corpus: Corpus, pair: Pair) -> list[str]:
    return [THE_REST if number == REST else corpus.tagged.communities[number].name for number in pair]


def languages_of(corpus: Corpus, pair: Pair) -> tuple[str, ...]:
    """The first side's language, and then the second side's languages."""
    communities = corpus.tagged.communities
    return communities[pair[0]].language, *sorted(
        {communities[number].language for number in second_side(corpus, pair)}
    )


def _split(pair: str, names: list[str]) -> tuple[str, ...]:
    """The two names in `A,B`, which may hold commas themselves."""
    cuts = [(pair[:at].strip(), pair[at + 1 :].strip()) for at, character in enumerate(pair) if character == ","]
    return next((cut for cut in cuts if set(cut) <= set(names)), (pair,))
