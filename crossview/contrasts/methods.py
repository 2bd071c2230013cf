"""Sentences on the test, for the methods section of a paper."""

from collections.abc import Mapping
from typing import Any


def describe_methods(summary: Mapping[str, Any], translated: bool) -> str:
    """Describe the analysis that `summary` records. `translated` says whether any pair spans two languages."""
    tests = f"{summary['tests']:,} tests"
    if summary["test"] == "paper":
        paired = ", each word being paired with one translation" if translated else ""
        return (
            "Contrasts were tested as in Gutiérrez et al. (2016), conditioned on each pair's total: a two-sided "
            f"hypergeometric test on posterior mean token counts{paired}. The {tests} were corrected by the procedure "
            "of Benjamini and Hochberg (1995) at 5%. This test takes tokens as independent, so its p-values are far "
            "too small."
        )
    units = "clusters of documents" if summary["clustered"] else "documents"
    sentences = [
        "A word's rate in each topic was estimated in each community by regressing its counts on the documents' "
        "topic mixtures, which were inferred from the topic words alone, after further sweeps without the "
        "perspective words.",
        "Across languages, a word was compared with all its dictionary translations together." if translated else "",
        f"Two score tests, with {units} as the independent units and saddlepoint p-values, asked whether the rates in "
        "a topic differ, and whether their ratio differs from the word's corpus-wide ratio.",
        "Both were made for the topic alone and for text with the mix of topics that surrounds it; where the rates "
        "differed in both, the two p-values were combined by their harmonic mean.",
        "Each word was also tested in the documents related to each of up to 512 nouns, chosen and weighted by latent "
        "semantic analysis (Deerwester et al. 1990) with the mix of topics held equal; the harmonic mean of those "
        "p-values, weighted by the word's use in each subject with the communities pooled, had half of the word's "
        "weight, and was reported only for a word not found otherwise.",
        f"The {tests} were pooled by word, weighted by their token counts, and corrected by the procedure of "
        "Benjamini and Hochberg (1995) at 5%: first the rate tests over all words, with a higher bar for the first "
        "few findings, and then both tests over the words that differed.",
        "A topic finding passed both steps; a word's further topics had to pass on their own tests, corrected over all "
        "words and topics. An overall finding passed only the first step, in one topic, in one subject or in the "
        "whole corpus with the mix of topics held equal.",
    ]
    return " ".join(filter(None, sentences))
