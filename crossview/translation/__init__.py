"""Which words of two languages translate each other, and in what shares."""

from crossview.translation.corrections import apply_corrections
from crossview.translation.encoder import DEFAULT_ENCODER, Encoder, EncoderUnavailable, encoder_name, find_encoder
from crossview.translation.shares import ShareSettings, learn_shares, share_table
from crossview.translation.vectors import WordVectors, word_vectors

__all__ = [
    "DEFAULT_ENCODER",
    "Encoder",
    "EncoderUnavailable",
    "ShareSettings",
    "WordVectors",
    "apply_corrections",
    "encoder_name",
    "find_encoder",
    "learn_shares",
    "share_table",
    "word_vectors",
]
