"""Is a source's text in the language that the user said?"""

from collections.abc import Sequence


def check_language(texts: Sequence[str], language: str, source: str) -> None:
    """Raise InputError if the texts are plainly in another language."""
