import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossview.associations import AssociationSettings
from crossview.associations.authors import read_authors
from crossview.associations.conditions import bin_attribute, candidate_conjunctions, find_regions
from crossview.errors import InputError


@given(st.lists(st.floats(-1e9, 1e9) | st.sampled_from([0.0, 1.0]), min_size=2).filter(lambda row: len(set(row)) > 1))
def test_every_author_is_in_one_bin_and_its_label_is_true(values):
    values = np.array(values)
    bins = bin_attribute("x", values)
    assert len(bins) >= 2
    assert np.all(np.sum(list(bins.values()), axis=0) == 1)
    for label, members in bins.items():
        if label.startswith("low"):
            np.testing.assert_array_equal(members, values <= float(label.removeprefix("low x (≤ ")[:-1]))


def test_bins_are_thirds_or_the_values_themselves():
    assert [*bin_attribute("age", np.arange(1, 10) * 1.1)] == [
        "low age (≤ 4)",
        "middle age (> 4, ≤ 7)",
        "high age (> 7)",
    ]
    assert [*bin_attribute("renter", np.array([0.0, 1, 1]))] == ["renter = 0", "renter = 1"]


def test_a_region_can_span_the_date_line():
    places = np.array([[-17, 179.5], [-17, -179.5], [-17, 179.9], [51, 0], [51, 1], [np.nan, np.nan]])
    regions, region_of_author = find_regions(places, AssociationSettings(regions=2))
    assert region_of_author.tolist() == [1, 1, 1, 2, 2, 0]
    assert abs(regions["longitude"][0]) > 179
    assert regions["authors"].tolist() == [3, 2]


def test_one_place_or_none_makes_no_region():
    for places in (None, np.ones((60, 2)), np.full((60, 2), np.nan)):
        assert find_regions(places, AssociationSettings())[0].empty
    with pytest.raises(InputError, match="needs coordinates"):
        find_regions(None, AssociationSettings(regions=3))


def test_candidates_hold_their_members_and_repeat_no_division(frame):
    frame = frame.assign(old=frame["age"] > 40, young=frame["age"] <= 40, rich=frame["income"] > 50_000)
    names, members = candidate_conjunctions(
        read_authors(frame, "old,young,rich"), *find_regions(None, AssociationSettings()), 3
    )
    assert names == ["old = 0", "rich = 0", *(f"old = {old} & rich = {rich}" for old in "01" for rich in "01")]
    np.testing.assert_array_equal(members.toarray()[:, 4], frame["old"] & ~frame["rich"])


def test_too_many_candidates_are_refused(frame):
    columns = {f"a{number}": frame["age"] for number in range(20)}
    with pytest.raises(InputError, match="Lower --depth"):
        candidate_conjunctions(
            read_authors(frame.assign(**columns), [*columns]), *find_regions(None, AssociationSettings()), 3
        )
