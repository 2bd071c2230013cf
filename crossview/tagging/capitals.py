"""What a word's capitals say about it."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from crossview.tagging.tokens import STOP

LONGEST_ACRONYM = 4  # A longer word in capitals is more often only stressed.


class Case(IntEnum):
    LOWER = 0
    UNINFORMATIVE = 1  # a capital at the start of a sentence, or in a headline
    UPPER = 2
    TITLE = 3


_CASELESS, _SHORT_LOWER, _LONG_LOWER, _TITLE, _UPPER, _STOP, _COLON, _COMMA, _QUOTE = range(9)
_MARK_SHAPES = {STOP: _STOP, ":": _COLON, ",": _COMMA, '"': _QUOTE}


def shape_of(form: str) -> int:
    """All that `token_cases` needs to know about a token."""
    if form.islower():
        return _LONG_LOWER if len(form) > 3 else _SHORT_LOWER
    if form == form.lower():
        return _MARK_SHAPES.get(form, _CASELESS)
    return _UPPER if form.isupper() and len(form) > 1 else _TITLE


def token_cases(shape: NDArray[np.integer], caseless: NDArray[np.bool_] | bool = False) -> NDArray[np.int64]:
    """Each token's Case. A capital says nothing at the start of a sentence, nor where most words have one.

    Nor does the lack of one, in the tokens that `caseless` marks as being from a text without capitals.
    """
    stop, upper = shape == _STOP, shape == _UPPER
    capital = upper | (shape == _TITLE)
    lower = (shape == _SHORT_LOWER) | (shape == _LONG_LOWER)
    opens = stop | (shape == _COLON)
    # A quotation starts a sentence only after a mark, since a name may be quoted too.
    initial = np.roll(opens | ((shape == _QUOTE) & np.roll(opens | (shape == _COMMA), 1)), 1)

    sentence = np.cumsum(stop)
    capitals, uppers, long_lowers, short_lowers = (
        np.bincount(sentence[chosen], minlength=len(shape) and sentence[-1] + 1)
        for chosen in (capital, upper, shape == _LONG_LOWER, shape == _SHORT_LOWER)
    )
    headline = (capitals >= 4) & (long_lowers == 0) & (capitals > 2 * short_lowers)
    shouted = headline & (2 * uppers > capitals)
    conditions = [caseless & (capital | lower), ~capital, shouted[sentence], upper, initial | headline[sentence]]
    cases = [Case.UNINFORMATIVE, Case.LOWER, Case.UNINFORMATIVE, Case.UPPER, Case.UNINFORMATIVE]
    return np.select(conditions, cases, Case.TITLE)
