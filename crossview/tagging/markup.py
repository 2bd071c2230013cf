"""What web pages, PDF files and scripts leave in text, and rewriting a text without losing its places.

If one community's texts were scraped and the other's were not, `href` and `nbsp` would be findings.
"""

import html
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_BLOCKS = "p|br|div|li|ul|ol|h[1-6]|hr|td|th|tr|table|blockquote|section|article|figure|figcaption|title|pre"
_INLINE = "a|b|i|u|em|strong|span|font|img|sup|sub|small|code|html|head|body|meta|link|tbody|thead|iframe"
_TAG_END = r"(?:\s[^<>]{0,1000}=[^<>]{0,1000}|\s?/?)>"
# Each alternative begins with one fixed character, which lets the search skip ahead.
MARKUP = re.compile(
    rf"<(?i:(?P<block>/?(?:{_BLOCKS}){_TAG_END}|(?:script|style)\b[^<>]{{0,1000}}>[^<]*</\w+>)|/?(?:{_INLINE}){_TAG_END})"
    r"|&(?P<entity>(?:amp;)?(?:[a-zA-Z]{2,8}|#[0-9]{2,7}|#[xX][0-9a-fA-F]{2,6}));"
    r"|\\(?P<escape>[nrt])"
    r"|-(?<=[^\W\d_]{2}-)(?P<wrap>\r?\n)(?=[a-zß-ÿа-яё]{2})"
)


class Rewritten(NamedTuple):
    """A changed text, and where each of its characters starts and ends in the original."""

    text: str
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]

    def places(self, offset: NDArray[np.integer], length: NDArray[np.integer]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Some tokens' offsets and lengths in the original."""
        return self.starts[offset], self.ends[offset + length - 1] - self.starts[offset]


def rewrite(text: str, pattern: Any, replacement: Callable[[Any], str]) -> Rewritten:
    """`pattern.sub(replacement, text)`, with the way back."""
    pieces, starts, ends = [], [], []
    done = 0
    for match in [*pattern.finditer(text), None]:
        start, end = match.span() if match else (len(text), len(text))
        new = replacement(match) if match else ""
        pieces += [text[done:start], new]
        starts += [np.arange(done, start), np.full(len(new), start)]
        ends += [np.arange(done, start) + 1, np.full(len(new), end)]
        done = end
    return Rewritten("".join(pieces), np.concatenate(starts), np.concatenate(ends))


def without_markup(text: str) -> Rewritten:
    """Without HTML, written-out line breaks (\\n) and the hyphens of words that were split between lines."""
    return rewrite(text, MARKUP, _plain)


def _plain(match: re.Match[str]) -> str:
    if match.lastgroup == "entity":
        return html.unescape(html.unescape(match[0])) or " "
    if match.lastgroup == "wrap":
        return ""
    return "\n" if match.lastgroup else " "
