"""Turn the written context rules of Spanish and Russian into tables of scores.

python scripts/tagger/context.py

A rule is a score, in natural-log odds, and patterns for two or three states in a row. A pattern is a list of
shell-style alternatives, `A|B*`. The scores of all the rules that fit are added. A last word `agree` or `clash`
limits a rule to where its first and last states agree, or do not, in the two letters that end their names.
"""

from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
from files import write_context


def compile_rules(text):
    lines = [line.partition("#")[0].split() for line in text.splitlines()]
    endings = next(line[1:] for line in lines if line[:1] == ["endings"])
    listed = [name for line in lines if line[:1] == ["states"] for name in line[1:]]
    states = [name.replace("+", ending) for name in listed for ending in (endings if "+" in name else [""])]
    scores = np.zeros((len(states),) * 3)
    ending = [state[-2:] if state[-3:-2] == "." and state[-2:] in endings else None for state in states]
    both = np.array([[bool(a and b) for b in ending] for a in ending])
    agree = np.array(
        [[all(x == y or "-" in x + y for x, y in zip(a or "", b or "", strict=False)) for b in ending] for a in ending]
    )
    for score, *patterns in (line for line in lines if line and line[0] not in ("states", "endings")):
        condition = {"agree": both & agree, "clash": both & ~agree}.get(patterns[-1])
        patterns = patterns if condition is None else patterns[:-1]
        fits = [
            np.array([any(fnmatchcase(state, option) for option in pattern.split("|")) for state in states])
            for pattern in patterns
        ]
        if not all(fit.any() for fit in fits):
            raise ValueError(f"No state fits one of {patterns}")
        outer = np.outer(fits[0], fits[-1]) & (True if condition is None else condition)
        scores += float(score) * (outer[None] if len(fits) == 2 else outer[:, None, :] & fits[1][None, :, None])
    return states, scores


if __name__ == "__main__":
    for language, name in (("es", "spanish"), ("ru", "russian")):
        write_context(language, *compile_rules((Path(__file__).parent / f"{name}.rules").read_text(encoding="utf-8")))
