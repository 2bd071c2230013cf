from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossview.associations.terms import count_terms, split_terms


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Went 2 the STORE, ur turn", "went 2 the store , ur turn"),
        ("you:( ok:) ;-P (: <3 -_- ^_^ xD :'( :D", "you :( ok :) ;-P (: <3 -_- ^_^ xD :'( :D"),
        ("note:Do it (really): 8:30 3.5", "note : do it ( really ) : 8:30 3.5"),
        ("RT @Ana_1: see https://example.org/a?b=:) #NowPlaying", "rt @user : see <link> #nowplaying"),
        ("I’m y'all e-mail some1 2day", "i'm y'all e-mail some1 2day"),
        ("soooooo Soooo good!!!!!! ?! 10000", "sooo sooo good !!! ?! 10000"),
        ("An\u0303o Ёлка сторона\u0301 мой हिन्दी", "año елка сторона мой हिन्दी"),
        ("ok😂😂 👍🏽 ❤️ 🇪🇸 $5", "ok 😂 😂 👍🏽 ❤ 🇪🇸 $ 5"),
        ("\x00\u200b \ufeff", ""),
    ],
)
def test_terms_are_kept_as_written(text, expected):
    assert split_terms(text) == expected.split()


@given(st.lists(st.text(st.sampled_from("aAñ1 \n:()'-_.!#@😂\u0301\u200d")) | st.text(), min_size=1, max_size=5))
def test_counts_agree_with_splitting_each_text(texts):
    terms, counts = count_terms(texts)
    for text, row in zip(texts, counts.toarray(), strict=True):
        expected = Counter(term for chunk in text.split() for term in split_terms(chunk))
        assert {term: number for term, number in zip(terms, row, strict=True) if number} == expected
    assert all(terms)
