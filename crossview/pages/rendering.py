"""Jinja templates with escaping on, so that users' text stays text."""

from functools import cache
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined


def render_page(package: str, template: str, /, **context: Any) -> str:
    """Fill in `template` from the `templates` folder of `package`.

    A template may extend "base.html" (blocks `title`, `head` and `body`), import `table`, `figure` and `facts` from
    "macros.html", and use the filter `number`, which is `format_number`.
    """
    return _environment(package).get_template(template).render(**context)


def format_number(value: object, digits: int = 3) -> str:
    """A table cell for reading: whole numbers in full, others to `digits` significant figures, text as it is."""
    if value is None or value is pd.NA or value != value:
        return "–"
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


@cache
def _environment(package: str) -> Environment:
    loader = ChoiceLoader([PackageLoader(package), PackageLoader("crossview.pages")])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["number"] = format_number
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":"), "allow_nan": False}
    return environment
