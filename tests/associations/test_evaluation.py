import numpy as np
import pytest

from crossview.associations import AssociationSettings
from crossview.associations.authors import read_authors
from crossview.associations.evaluation import Evaluation, evaluate_fold
from crossview.associations.selection import split_clusters
from crossview.parallel import Workers


def test_nothing_is_learnt_from_the_test_authors(frame):
    """One test author's predictions must not move, whatever the other test authors wrote or are."""
    train, test = np.arange(60), np.arange(60, 80)
    changed = frame.copy()
    changed.loc[61:, "text"] = "brandnew w1 w1 w1 yacht"
    changed.loc[60:, "age"] = np.arange(20) * 100.0
    before, after = (
        evaluate_fold(read_authors(data, "age,income"), AssociationSettings(), (train, test))
        for data in (frame, changed)
    )
    assert before.sizes == after.sizes
    assert before.predictions.keys() == after.predictions.keys()
    for key, predicted in before.predictions.items():
        np.testing.assert_allclose(after.predictions[key][0], predicted[0], atol=1e-9)


def test_r_is_the_mean_of_the_folds_correlations(frame):
    evaluation = Evaluation(read_authors(frame, "age,income"), AssociationSettings(), Workers(1))
    by_fold = [
        np.corrcoef(fold.predictions["svd", fold.sizes["chosen"]][:, 1], frame["income"][fold.test])[0, 1]
        for fold in evaluation.folds
    ]
    table = evaluation.at("chosen").set_index(["features", "attribute"])
    assert table["r"]["svd", "income"] == pytest.approx(np.mean(by_fold))
    assert table["size"].drop("full", level=0).nunique() == 1


def test_folds_cover_everyone_once_and_keep_clusters_whole():
    clusters = np.random.default_rng(0).integers(40, size=300)
    splits = split_clusters(clusters, 5, seed=1)
    assert sorted(np.concatenate([test for _, test in splits])) == [*range(300)]
    assert all(not {*clusters[train]} & {*clusters[test]} for train, test in splits)
    assert splits[0][1].tolist() != split_clusters(clusters, 5, seed=2)[0][1].tolist()
