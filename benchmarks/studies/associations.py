"""The figures in docs/associations.md: the paper's comparison on GeoText, and the tests' false alarms.

python benchmarks/studies/associations.py AUTHORS.jsonl.gz
"""

import sys

import numpy as np
from scipy import stats

from crossview.associations import AssociationSettings
from crossview.associations.authors import Authors, read_authors
from crossview.associations.evaluation import FEATURES, MEAN, Evaluation
from crossview.associations.features import learn_vocabulary
from crossview.associations.significance import correlate
from crossview.parallel import Workers

ATTRIBUTES = "percent_white,percent_black,percent_asian,percent_hispanic,per_capita_income,median_rent,median_age"
SHUFFLES = 200


def compare(label: str, authors: Authors, settings: AssociationSettings) -> None:
    evaluation = Evaluation(authors, settings, Workers())
    print(f"\n{label}\n\n{evaluation.comparisons().query(f'attribute == {MEAN!r}').round(4).to_string(index=False)}\n")
    print(evaluation.at("paper").pivot_table("r", "attribute", "features", sort=False)[list(FEATURES)].round(3))
    print(evaluation.path().pivot_table("r", "size", "features").round(3))


def false_alarms(authors: Authors) -> None:
    """Give each cluster another cluster's attributes, so that every significant association is false."""
    vocabulary = learn_vocabulary(authors, np.arange(len(authors)), AssociationSettings())
    frequencies = vocabulary.frequencies(authors.counts)
    of_cluster = authors.attributes.groupby(authors.clusters).first().to_numpy()
    tests = frequencies.shape[1] * of_cluster.shape[1]
    rng = np.random.default_rng(0)
    ours = textbook = 0
    for _ in range(SHUFFLES):
        attributes = rng.permutation(of_cluster)[authors.clusters]
        tables = [correlate(frequencies, attribute, authors.clusters, tests) for attribute in attributes.T]
        ours += any(table["p_corrected"].min() <= 0.05 for table in tables)
        largest_r = max(table["r"].abs().max() for table in tables)
        textbook += tests * 2 * stats.beta.cdf((1 - largest_r) / 2, *[len(authors) / 2 - 1] * 2) <= 0.05
    print(f"\nShuffles with a false finding, of {SHUFFLES}: {ours}; by Pearson's test with Bonferroni: {textbook}")


if __name__ == "__main__":
    geotext = read_authors(sys.argv[1], ATTRIBUTES)
    false_alarms(geotext)
    compare("Defaults", geotext, AssociationSettings())
    as_in_the_paper = read_authors(sys.argv[1], ATTRIBUTES, cluster="id")
    compare("--plain-frequencies --cluster id", as_in_the_paper, AssociationSettings(plain_frequencies=True))
