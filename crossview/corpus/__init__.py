"""Documents as flat arrays of tagged words, with a vocabulary and links between their languages."""

from crossview.corpus.build import build_corpus
from crossview.corpus.prepared import Corpus
from crossview.corpus.settings import CorpusSettings
from crossview.corpus.stage import prepare, tag_like
from crossview.corpus.summary import coverage, share_rows, unmatched_words, word_table
from crossview.corpus.tagged import Community, TaggedCorpus
from crossview.corpus.translating import correct_shares
from crossview.corpus.views import relabel_communities, select_documents

__all__ = [
    "Community",
    "Corpus",
    "CorpusSettings",
    "TaggedCorpus",
    "build_corpus",
    "correct_shares",
    "coverage",
    "prepare",
    "relabel_communities",
    "select_documents",
    "share_rows",
    "tag_like",
    "unmatched_words",
    "word_table",
]
