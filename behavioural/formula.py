"""lme4's formulas: `y ~ a * b + (1 + b | participant) + (1 | item)`. formulaic parses all but the bars."""

import re
from dataclasses import dataclass
from typing import Any

import formulaic
import numpy as np
import pandas as pd
from formulaic.errors import FormulaicError
from formulaic.transforms import TRANSFORMS
from formulaic.utils.stateful_transforms import stateful_eval

from crossview.errors import InputError
from crossview.reading.columns import to_label

EXAMPLE = "y ~ a * b + (1 | participant)"
_QUOTED = r"""`[^`]*`|"[^"]*"|'[^']*'"""
# A column's name: in backticks, or R's kind, with dots; not a string, a function or a keyword argument.
_NAME = re.compile(rf"(?P<quoted>{_QUOTED})|%in%|(?<![\w.])(?P<bare>[^\W\d][\w.]*+)(?!\s*(?:\(|=(?!=)))")
_CONSTANTS = {"TRUE": "True", "FALSE": "False", "True": "True", "False": "False"}


def _factor(values: pd.Series, levels: list | None = None) -> pd.Series:
    factor = values.astype("category")
    if levels is None:
        return factor
    known = {to_label(level): level for level in factor.cat.categories}
    if sorted(map(to_label, levels)) != sorted(known):
        raise InputError(f"List each level of '{values.name}' once. Its levels are: {', '.join(known)}.")
    return factor.cat.reorder_categories([known[to_label(level)] for level in levels])


def _relevel(values: pd.Series, ref: Any) -> Any:
    levels = {to_label(level): level for level in _factor(values).cat.categories}
    if to_label(ref) not in levels:
        raise InputError(f"'{values.name}' has no level '{ref}'. Its levels are: {', '.join(levels)}.")
    return TRANSFORMS["C"](values, TRANSFORMS["contr"].treatment(levels[to_label(ref)]))


# R's functions that formulaic lacks, or has with other arguments.
FUNCTIONS = {
    "c": lambda *values: list(values),
    "factor": _factor,
    "relevel": _relevel,
    "log": lambda x, base=np.e: np.log(x) / np.log(base),
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "round": lambda x, digits=0: np.round(x, digits),
    "pmin": np.minimum,
    "pmax": np.maximum,
}


@dataclass(frozen=True)
class RandomTerm:
    """`(effects | groups)`. Several columns in `groups` mean their combinations."""

    effects: formulaic.SimpleFormula
    groups: tuple[str, ...]
    correlated: bool


@dataclass(frozen=True)
class MixedFormula:
    outcome: str  # a column, or cbind(...) as it was written
    counts: tuple[str, ...]  # the two expressions in cbind(successes, failures), if it is used
    fixed: formulaic.SimpleFormula
    random: tuple[RandomTerm, ...]
    predictors: tuple[str, ...]  # the columns in fixed effects and random slopes
    factors: frozenset[str]  # those that the formula wraps in factor()

    @property
    def outcome_columns(self) -> list[str]:
        return column_names(self.outcome) if self.counts else [self.outcome]

    @property
    def groups(self) -> list[str]:
        return list(dict.fromkeys(name for term in self.random for name in term.groups))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.outcome_columns, *self.predictors, *self.groups]))


def parse_formula(text: str) -> MixedFormula:
    """Parse a formula with at least one random term. Those may use `||`, and group by `a/b` or `a:b`."""
    sides = _split(_NAME.sub(_spell_for_python, text.replace("as.factor(", "factor(").replace("^", "**")), "~")
    if len(sides) != 2:
        raise InputError(f'The formula needs one ~ and matching brackets, as in "{EXAMPLE}": {text}')
    outcome = column_names(sides[0])
    counts = _split(match[1], ",") if (match := re.fullmatch(r"cbind\s*\((.*)\)", sides[0], re.DOTALL)) else []
    if not (len(counts) == 2 and all(counts) and outcome) and [sides[0].strip("`")] != outcome:
        raise InputError(
            f"The left of the formula must be one column with two values, or cbind(successes, failures), "
            f"not '{sides[0]}'."
        )
    counts = [re.sub(r"^(?:\w+|`[^`]*`)\s*=(?!=)", "", count).strip() for count in counts]  # R lets them have names
    if re.search(r"\boffset\(", text):
        raise InputError("offset() is not supported in formulas.")

    fixed = "1"  # the terms are added and removed in their order, as in R
    slopes: list[str] = []
    random: list[RandomTerm] = []
    for part in _split(sides[1], "+"):
        part, *removed = _split(part, "-")
        bars = _split(part[1:-1], "|") if part.startswith("(") and part.endswith(")") else []
        if len(bars) == 2 or (len(bars) == 3 and not bars[1]):
            slopes.append(bars[0])
            for groups in _parse_terms(f"0 + {bars[-1]}", text):
                names = tuple(term_columns(groups))
                if not names:
                    raise InputError(f"{part} needs a grouping column after the bar.")
                random.append(RandomTerm(_parse_terms(bars[0], text), names, correlated=len(bars) == 2))
        elif part:
            fixed += f" + {part}"
        fixed = " - ".join([fixed, *removed])
    if not random or "|" in re.sub(_QUOTED, "", fixed):
        raise InputError(f'The formula needs random terms, each in its own brackets, as in "{EXAMPLE}".')

    effects = " + ".join([fixed, *slopes])
    if not counts and outcome[0] in column_names(effects):
        raise InputError(f"'{outcome[0]}' is on both sides of the formula.")
    wrapped = re.findall(rf"\b(?:factor|relevel|C)\(\s*({_QUOTED}|\w+)\s*[,)]", effects)
    return MixedFormula(
        sides[0] if counts else outcome[0],
        tuple(counts),
        _parse_terms(fixed, text),
        tuple(random),
        tuple(column_names(effects)),
        frozenset(name.strip("`") for name in wrapped),
    )


def evaluate(expression: str, table: pd.DataFrame) -> np.ndarray:
    """The value in each row of arithmetic on columns, such as `n - hits`."""
    try:
        with np.errstate(all="ignore"):
            values = stateful_eval(expression, TRANSFORMS | FUNCTIONS | dict(table.items()), {}, {}, None)
        return np.broadcast_to(np.asarray(values, dtype=float), len(table))
    except (SyntaxError, NameError, ValueError, TypeError, ArithmeticError) as error:
        raise InputError(f"Cannot evaluate '{expression}': {str(error).splitlines()[0]}") from None


def column_names(expression: str) -> list[str]:
    """The columns that part of a formula names. formulaic's own list omits any called `scale`, `exp` and the like."""
    names = (match["bare"] or match["quoted"] or "" for match in _NAME.finditer(expression))
    return list(dict.fromkeys(name.strip("`") for name in names if name and not _is_constant(name)))


def term_columns(term: Any) -> list[str]:
    """The columns in one of formulaic's terms."""
    return [name for factor in term.factors for name in _factor_columns(factor)]


def _factor_columns(factor: Any) -> list[str]:
    return [factor.expr] if factor.eval_method.value == "lookup" else column_names(factor.expr)


def _is_constant(name: str) -> bool:
    return name in _CONSTANTS or name.startswith(("contr.", "'", '"'))


def _spell_for_python(match: re.Match) -> str:
    name = match["bare"]
    if name and "." in name and not _is_constant(name):
        return f"`{name}`"
    return _CONSTANTS.get(name, match[0])


def _split(text: str, separator: str) -> list[str]:
    """Split where `separator` stands outside brackets and quotes."""
    parts, depth = [""], 0
    for token in re.findall(rf"{_QUOTED}|.", text, re.DOTALL):
        depth += (token == "(") - (token == ")")
        if token == separator and depth == 0:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts] if depth == 0 else []


def _parse_terms(terms: str, whole: str) -> formulaic.SimpleFormula:
    try:
        parsed = formulaic.Formula(terms)
    except (FormulaicError, SyntaxError) as error:
        raise InputError(f'Cannot read the formula "{whole}": {str(error).splitlines()[0].split(". ")[0]}') from None
    if not isinstance(parsed, formulaic.SimpleFormula) or not len(parsed):
        raise InputError(f'Cannot read the formula "{whole}": one of its parts is empty or has too many bars.')
    return parsed
