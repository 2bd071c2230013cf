import numpy as np
import pandas as pd
import pytest

from crossview.associations.authors import read_authors
from crossview.errors import InputError

NAMES = "age,income"


def assert_same(one, other):
    pd.testing.assert_frame_equal(one.attributes, other.attributes)
    np.testing.assert_array_equal(one.places, other.places)
    tables = [pd.DataFrame(each.counts.toarray(), columns=each.terms) for each in (one, other)]
    pd.testing.assert_frame_equal(*tables, check_like=True)


@pytest.mark.parametrize("column", ["id", "user"])
def test_posts_are_joined_by_author(frame, column):
    posts = frame.assign(text=frame["text"].str.split(n=2)).explode("text").rename(columns={"id": column})
    posts.loc[posts.index.duplicated(), ["age", "lat"]] = np.nan  # filled in on each author's first row alone
    authors = read_authors(posts, NAMES, group_by=column)
    assert_same(authors, read_authors(frame, NAMES))
    assert not authors.notes


def test_an_attribute_that_differs_within_an_author_is_averaged_and_noted(frame):
    posts = pd.concat([frame, frame[:1].assign(age=frame["age"][0] + 2)])
    authors = read_authors(posts, NAMES, group_by="id")
    assert authors.attributes["age"][0] == pytest.approx(frame["age"][0] + 1)
    assert "'age' differs between the rows of 1 author" in authors.notes[0]


def test_a_european_spreadsheet_gives_the_clean_result(frame, tmp_path):
    path = tmp_path / "año 1.csv"
    saved = frame.rename(columns={"age": " Age", "text": "TEXT", "lat": "Latitude", "lon": "Longitude"})
    path.write_bytes(("Survey\r\n\r\n" + saved.to_csv(sep=";", decimal=",", index=False)).encode("utf-8-sig"))
    assert_same(read_authors(path, NAMES), read_authors(frame, NAMES))


def test_incomplete_authors_are_dropped_and_counted(frame):
    frame = frame.astype({"age": object})
    frame.loc[:2, "age"], frame.loc[2, "income"], frame.loc[5, "text"], frame.loc[7, "lon"] = "NA", None, " ", None
    authors = read_authors(frame, NAMES)
    assert len(authors) == authors.counts.shape[0] == len(authors.places) == 76
    assert authors.attributes["age"][2] == frame["age"][6]
    assert authors.notes == (
        "Dropped 3 authors with a missing attribute (age: 3, income: 1).",
        "Dropped 1 author with no text.",
        "No coordinates for 1 author: kept, but in no region.",
    )


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"age": 30}, {}, "'age' is constant"),
        ({"age": None}, {}, "'age' holds no numbers"),
        ({"age": "young"}, {}, "'age' holds 'young'"),
        ({"age": np.inf}, {}, "'age' holds an infinite"),
        ({"age": [1e200, 0] * 40}, {}, "'age' holds 1e\\+200"),
        ({"age": [None] * 40 + [*range(40)]}, {}, "needs 50 authors and has 40.*age: 40"),
        ({"text": ""}, {}, "has 0.*no text"),
        ({"lat": 123}, {}, "'lat' holds 123"),
        ({}, {"attributes": "age,height"}, "no column 'height'.*'income'"),
        ({}, {"attributes": " , "}, "--attributes takes 1 to"),
        ({}, {"group_by": "user"}, "no column 'user'"),
        ({"user": None}, {"group_by": "user"}, "'user' is empty"),
        ({"school": [1, 2] * 40}, {"cluster": "school"}, "'school' has 2 values"),
        ({}, {"coordinates": "lat"}, "two columns"),
        ({}, {"coordinates": "y,x"}, "no column 'y'"),
    ],
)
def test_bad_columns_are_named(frame, change, options, message):
    with pytest.raises(InputError, match=message):
        read_authors(frame.assign(**change), **{"attributes": NAMES, **options})


def test_authors_of_one_district_form_a_cluster(frame):
    neighbours = pd.concat([frame, frame.assign(text="other words")])
    assert read_authors(neighbours, NAMES).clusters.tolist() == [*range(80)] * 2
    assert read_authors(neighbours.assign(key=range(160)), NAMES, cluster="key").clusters.tolist() == [*range(160)]


def test_coarse_attributes_form_no_clusters(frame):
    coarse = frame.assign(age=frame["age"] > 40, income=frame["income"] // 10_000)
    assert read_authors(coarse, NAMES).clusters.tolist() == [*range(80)]


def test_coordinates_are_optional_and_can_be_named(frame):
    renamed = frame.rename(columns={"lat": "y", "lon": "x"})
    assert read_authors(renamed, NAMES).places is None
    assert_same(read_authors(renamed, NAMES, coordinates="y,x"), read_authors(frame, NAMES))


def test_a_russian_spreadsheet_keeps_its_words_and_its_thousands(tmp_path):
    rows = "".join(f"привет, как дела у тебя сегодня;51.{600 + row};2,{row}\r\n" for row in range(60))
    (tmp_path / "a.csv").write_bytes(f"text;income;share\r\n{rows}".encode("cp1251"))
    authors = read_authors(tmp_path / "a.csv", "income")
    assert "привет" in authors.terms
    assert authors.attributes["income"][0] == 51_600


@pytest.mark.parametrize(
    ("column", "cluster", "clusters"), [("user", None, 12), ("user", "none", 120), ("band", None, 120)]
)
def test_rows_of_one_user_are_found_to_be_a_cluster(column, cluster, clusters):
    random = np.random.default_rng(0)
    user = np.repeat(np.arange(12), 10)
    texts = [" ".join(random.choice(["tea", "park", "rain", "work"], 8)) + " cheers" * int(each == 11) for each in user]
    posts = pd.DataFrame({column: user, "age": 20 + 5 * user, "shelf": random.integers(25, size=120), "text": texts})
    assert len(set(read_authors(posts, "age", cluster=cluster).clusters)) == clusters
