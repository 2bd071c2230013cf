"""Jinja templates with escaping on, so that users' text stays text."""

from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from crossview.pages.text import format_cell, format_number, listing, p_clause


def render_page(package: str, template: str, /, **context: Any) -> str:
    """Fill in `template` from the `templates` folder of `package`.

    A template may extend "base.html" (blocks `title`, `head` and `body`), import `table`, `figure` and `facts` from
    "macros.html", and use the functions of `text.py` as the filters `number`, `cell`, `listing` and `p_clause`.
    """
    return _environment(package).get_template(template).render(**context)


@cache
def _environment(package: str) -> Environment:
    loader = ChoiceLoader([PackageLoader(package), PackageLoader("crossview.pages")])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(number=format_number, cell=format_cell, listing=listing, p_clause=p_clause)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":"), "allow_nan": False}
    return environment
