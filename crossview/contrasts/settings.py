"""The tuning values of the default test."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ContrastSettings:
    """docs/test.md gives the reason for each default. The values that were used are in run.json.

    Attributes:
        passage_tokens: The tagged words in a passage. What it is about is judged by a stretch five times as long.
        dimensions: Of the latent semantic analysis that says what a text is about.
        subjects: How many subjects serve as windows, beside the topics and the whole corpus.
        alike_cosine: A noun that is nearer than this to a more distinctive one gets no subject of its own.
        full_cosine: A text begins to belong to a subject at half this cosine with its noun, and at this wholly.
        ridge: The penalty of both regressions on those dimensions. Topics and covariates, being fewer, get less.
        translation_ridge: Across languages, the penalty on every feature, as a share of the number of texts.
        least_propensity: A text is comparable if each side's chance of having written it is at least this.
        least_tokens: A word is tested in a window where it has this many tokens; across languages, half on each side.
        least_ratio: A smaller ratio is no evidence, however certain it is.
        subject_weight: The subjects' part in a word's combined p-value. The topics and the whole corpus halve the rest.
        focus: Topics, and subjects, share half of their part by the word's pooled rate in them, raised to this power.
    """

    passage_tokens: int = 40
    dimensions: int = 200
    subjects: int = 256
    alike_cosine: float = 0.75
    full_cosine: float = 0.4
    ridge: float = 10.0
    translation_ridge: float = 0.03
    least_propensity: float = 0.1
    least_tokens: float = 10
    least_ratio: float = 1.25
    subject_weight: float = 0.5
    focus: float = 4
