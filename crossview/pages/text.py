"""Numbers and lists, as pages and paragraphs write them."""

from collections.abc import Callable, Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

MISSING = "–"


def format_number(value: object, digits: int = 3) -> str:
    """A table cell for reading: whole numbers in full, others to `digits` significant figures, text as it is."""
    if value is None or value is pd.NA or value != value:
        return MISSING
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}".replace("-", "−")
    if not isinstance(value, Real):
        return str(value)
    number = float(value)
    if number == 0 or 10 ** (digits - 1) <= abs(number) < 1e12:
        return format_number(round(number))
    return f"{number:#.{digits}g}".rstrip(".").replace("-", "−").replace("inf", "∞")


def format_cell(value: object, style: str | Callable[[Any], str] | None) -> str:
    """`style` is a format string such as "{:.1%}", a function, or None for `format_number`."""
    text = format_number(value)
    if style is None or text == MISSING:
        return text
    return style.format(value).replace("-", "−") if isinstance(style, str) else style(value)


def format_p(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def p_clause(p: float) -> str:
    """`p = 0.012` or `p < 0.001`."""
    return f"p = {format_p(p)}".replace("= <", "<")


def listing(items: Iterable[str]) -> str:
    """`a, b and c`."""
    *most, last = list(items) or [""]
    return f"{', '.join(most)} and {last}" if most else last
