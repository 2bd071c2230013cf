import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossview.behavioural import MixedLogit
from crossview.behavioural.formula import parse_formula
from crossview.errors import InputError


def test_random_terms_are_taken_out_wherever_they_stand():
    formula = parse_formula("y ~ (1 + b | school/class) + a * b + (0 + c || item) - 1")
    assert [str(term) for term in formula.fixed] == ["a", "b", "a:b"]
    assert [(term.groups, term.correlated) for term in formula.random] == [
        (("school",), True),
        (("school", "class"), True),
        (("item",), False),
    ]


def test_columns_may_have_any_name():
    formula = parse_formula("resp.corr ~ scale + log(key.rt) * `año de edad` + relevel(g, ref='a|b') + (1 | `my id`)")
    assert formula.columns == ["resp.corr", "scale", "key.rt", "año de edad", "g", "my id"]
    assert formula.factors == {"g"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y + a", "needs one ~"),
        ("y ~ a + (1 | g", "matching brackets"),
        ("y ~ a", "needs random terms"),
        ("y ~ a + 1 | g", "needs random terms"),
        ("y ~ a * (1 | g)", "needs random terms"),
        ("cbind(k) ~ a + (1 | g)", "one column"),
        ("k / n ~ a + (1 | g)", "cbind"),
        ("y ~ a * + (1 | g)", "Cannot read"),
        ("y ~ a + (1 | )", "Cannot read"),
        ("y ~ a + (1 | 1)", "grouping"),
        ("y ~ y + (1 | g)", "both sides"),
        ("y ~ offset(a) + (1 | g)", "offset"),
    ],
)
def test_bad_formulas_name_their_fault(text, message):
    with pytest.raises(InputError, match=message):
        parse_formula(text)


@given(st.lists(st.sampled_from([*"ab01+-*:/^|()~`'.,= ", "log(", "(1|g)"]), max_size=10))
def test_any_text_is_parsed_or_refused(pieces):
    with contextlib.suppress(InputError):
        assert parse_formula(f"y ~ {''.join(pieces)} + (1 | g)").random


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("(x || person)", "(1 | person) + (0 + x | person)"),
        ("(1 | person/tone)", "(1 | person) + (1 | person:tone)"),
        ("x + I(x^2) + (1 | person)", "poly(x, 2) + (1 | person)"),
        ("as.factor(item) + (1 | person)", "0 + C(item) + (1 | person)"),
        ("(group + x)^2 + (1 | person)", "group / scale(x) + (1 | person)"),
    ],
)
def test_two_spellings_of_a_model_fit_alike(study, one, other):
    first, second = (MixedLogit(f"y ~ {text}", study).fit() for text in (one, other))
    assert (first.llf, first.aic) == pytest.approx((second.llf, second.aic), abs=1e-6)


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("0 + x + (1|s) - a", ["x"]),
        ("x - 1 + a + (1|s) - a", ["x"]),
        ("(1|s) - 1 + x", ["x"]),
        ("-1 + (1|s) + x * a + (1|t) - x:a", ["x", "a"]),
        ("x * a + (1|s) - a", ["1", "x", "x:a"]),
        ("(0 + x|s)", ["1"]),
    ],
)
def test_a_random_term_changes_nothing_about_the_fixed_ones(text, terms):
    assert [str(term) for term in parse_formula(f"y ~ {text}").fixed] == terms


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("log(k, 2)", lambda d: np.log2(d.k)),
        ("log(k, base = 10)", lambda d: np.log10(d.k)),
        ("log(k + 1)", lambda d: np.log1p(d.k)),
        ("abs(x)", lambda d: d.x.abs()),
        ("pmin(k, 4)", lambda d: d.k.clip(upper=4)),
        ("scale(x, scale = FALSE)", lambda d: d.x - d.x.mean()),
        ("factor(group, levels = c('treated', 'control'))", lambda d: d.group == "control"),
        ("relevel(factor(group), ref = 'treated')", lambda d: d.group == "control"),
    ],
)
def test_functions_take_their_arguments_as_in_r(study, term, expected):
    data = study.assign(k=study["item"] + 1)
    np.testing.assert_allclose(MixedLogit(f"y ~ {term} + (1 | person)", data).exog[:, 1], expected(data), atol=1e-12)
