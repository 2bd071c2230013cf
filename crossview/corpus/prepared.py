"""A tagged corpus with its vocabulary chosen and its languages linked."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crossview.corpus.tagged import TaggedCorpus
from crossview.translation import WordVectors, learn_shares, share_table


@dataclass(frozen=True)
class Corpus:
    """What `prepare` makes and every later stage reads.

    Attributes:
        tagged: All documents and tokens, those that the model leaves out included.
        word_is_modelled: For each row of `tagged.words`, whether it is in the model's vocabulary.
        document_is_modelled: For each document, whether the model trains on it.
        translations: Pairs of one kind among all of `tagged.words`, modelled or not. `first` and `second`
            are rows of `tagged.words` in an earlier and a later language. `weight`, in (1, 2], is the paper's, and
            `first_rank` and `second_rank` (from 1) rank it among each word's translations in the other's language.
            They come from `shares` or, without an encoder, from the dictionaries. Empty with one language.
        cluster_of_document: Documents with the same number are not independent. None if all are.
        dropped: `id, community, reason` of each document that is not modelled, in order. Then come the rows that
            have no community, which are not in `tagged`.
        cluster_column: The column that gave the clusters, named by the user or found by `prepare`.
        source_of_document, source_column: Groups that are not independent either, but too few to test with, such as
            six authors or nine outlets. A community's documents with no value in the column are one source.
        shares: `word, translation, share`: two rows of `tagged.words` in different languages, of any kinds, and
            P(translation | word). A word's shares sum to at most 1; the rest is unmatched. Empty with one language.
        vectors: What the encoder made of the vocabulary: with one language, less names and rare nouns. Or None.
    """

    tagged: TaggedCorpus
    word_is_modelled: NDArray[np.bool_]
    document_is_modelled: NDArray[np.bool_]
    translations: pd.DataFrame
    cluster_of_document: NDArray[np.int32] | None
    dropped: pd.DataFrame
    cluster_column: str | None = None
    source_of_document: NDArray[np.int32] | None = None
    source_column: str | None = None
    shares: pd.DataFrame = field(default_factory=share_table)
    vectors: WordVectors | None = None

    def with_shares_from_links(self) -> "Corpus":
        """For a corpus that has only a dictionary's links, as those stored by 0.4.0 do."""
        tokens = self.tagged.count_tokens(self.document_is_modelled)
        return replace(self, shares=learn_shares(self.tagged.words["language"], tokens, None, self.translations))
