"""Users' files in, documents and tables out."""

from crossview.reading.documents import read_documents
from crossview.reading.sources import Source, parse_sources
from crossview.reading.tokens import Document, TaggedToken, flatten_tokens
from crossview.reading.words import normalise_word

__all__ = ["Document", "Source", "TaggedToken", "flatten_tokens", "normalise_word", "parse_sources", "read_documents"]
