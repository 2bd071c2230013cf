"""Effect sizes and their intervals."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

Floats = NDArray[np.float64]

Z_95 = float(ndtri(0.975))


def effect_sizes(
    counts: Floats, exposure: Floats, chance: Floats, independent_tokens: Floats, z: Floats, token: Floats | float = 1
) -> dict[str, Floats]:
    """The log2 ratio of two communities' rates, with Wilson's 95% interval for the first one's share.

    Args:
        counts, exposure: (2, cells) the word's tokens in the topic, and all perspective tokens in it.
        chance: The first community's share of the evidence if the rates are equal.
        independent_tokens: How many independent tokens the evidence is worth.
        z: The test's normal deviate. Where it is significant, the interval is made to agree with it.
        token: What a typical token adds to `counts`.
    """
    # One more token, shared as the exposure is, keeps the ratio finite for a word that one side never uses.
    padded = counts / exposure + token / exposure.sum(axis=0)
    log2_ratio = np.log2(padded[0] / padded[1])
    odds = chance / (1 - chance)
    share = 1 / (1 + 2**-log2_ratio / odds)
    significant = (np.abs(z) > Z_95) & (z * log2_ratio > 0)
    implied = z**2 * chance * (1 - chance) / np.maximum((share - chance) ** 2, 1e-12)
    independent_tokens = np.minimum(np.maximum(independent_tokens, significant * implied), counts.sum(axis=0) / token)
    # Wilson's interval is symmetric in the log odds.
    half_width = 2 * np.arcsinh(Z_95 / (2 * np.sqrt(np.maximum(independent_tokens, 0.1) * share * (1 - share))))
    return {
        "log2_ratio": log2_ratio,
        "log2_low": log2_ratio - half_width / np.log(2),
        "log2_high": log2_ratio + half_width / np.log(2),
        "count": counts[0],
        "versus_count": counts[1],
        "rate": 1000 * counts[0] / exposure[0],
        "versus_rate": 1000 * counts[1] / exposure[1],
    }
