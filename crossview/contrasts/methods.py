"""Sentences on the test, for the methods section of a paper."""

from collections.abc import Mapping
from typing import Any

from crossview.corpus.prepared import Corpus


def describe_methods(summary: Mapping[str, Any], corpus: Corpus, translated: bool) -> str:
    """Describe the analysis that `summary` records. `translated` says whether any pair spans two languages."""
    tests, settings = f"{summary['tests']:,}", summary["settings"]
    if summary["test"] == "paper":
        paired = ", each word being paired with one translation" if translated else ""
        return (
            "Contrasts were tested as in Gutiérrez et al. (2016), conditioned on each pair's total: a two-sided "
            f"hypergeometric test on posterior mean token counts{paired}. The {tests} tests were corrected by the "
            "procedure of Benjamini and Hochberg (1995) at 5%. This test takes tokens as independent, so its p-values "
            "are far too small."
        )
    units = "clusters" if summary["clustered"] else "documents"
    sentences = [
        "Each document, or passage of a long one, was described by its topic words alone: by its topic mixture and by "
        "latent semantic analysis (Deerwester et al. 1990).",
        f"Text whose propensity for either community was under {settings['least_propensity']:g} was set aside.",
        "In the rest, we compared each word's rate by a doubly robust score test with overlap weights (Li et al. "
        f"2018), with {units} as the independent units, in the whole corpus, in each topic and in the text around each "
        f"of up to {settings['subjects']} nouns.",
        "A difference had to remain if the adjustment for subject was doubled, and to amount to a ratio of at least "
        f"{settings['least_ratio']:g}.",
        translated
        and "Across languages, a word was compared with the count expected if the other text were translated word by "
        "word, and only departures from its corpus-wide ratio counted. General words such as “say” were not tested.",
        "A word's p-values were pooled by the Cauchy combination (Liu and Xie 2020), and the "
        f"{tests} words were corrected by the procedure of Benjamini and Hochberg (1995) at 5%, weighted by frequency.",
        summary["families"]
        and "Overlapping families of words with like meanings, according to the encoder, were tested in the same way, "
        "and had to remain significant without their strongest word.",
        corpus.source_column and f"A finding had to remain significant with any one “{corpus.source_column}” left out.",
        translated
        and corpus.vectors is not None
        and "A difference was discarded if a near-synonym in the other language made up for half of it.",
    ]
    return " ".join(sentence for sentence in sentences if sentence)
