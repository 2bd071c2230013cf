"""Parts of speech and lemmas for raw text."""

from crossview.tagging.batch import TaggedBatch
from crossview.tagging.language_check import check_language
from crossview.tagging.tagger import Tagger, choose_tagger, tag_batch, word_kinds

__all__ = ["TaggedBatch", "Tagger", "check_language", "choose_tagger", "tag_batch", "word_kinds"]
