"""MixedLogit against lme4's glmer: CPU time on one core, and agreement with glmer's and car's reference values.

    python benchmarks/mixed_logit.py [FOLDER OF REFERENCE FITS]

Needs Rscript with lme4 and jsonlite. Both sides go from a formula and a table in memory to a fit with its Hessian,
and the best of three runs counts. glmer's default is Laplace; ours is 25-point quadrature where that is possible.
"""

import gc
import json
import subprocess
import sys
import time
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from crossview.behavioural import MixedLogit

REPEATS = 3


def glmer_seconds(folder):
    command = ["Rscript", Path(__file__).with_suffix(".R"), folder, str(REPEATS)]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout.splitlines()
    return {name: float(seconds) for name, seconds in map(str.split, lines)}


def our_seconds(formula, data, quadrature):
    def fit():
        MixedLogit(formula, data, quadrature=quadrature).fit()

    return min(timeit.repeat(fit, gc.enable, time.process_time, REPEATS, number=1))


def largest_differences(case, data):
    """In a coefficient, and relatively in a standard error and a Type II chi-square, over Laplace and quadrature."""
    differences = []
    for reference in (case["fits"][name] for name in ("laplace", "agq25") if name in case["fits"]):
        fit = MixedLogit(case["formula"], data, quadrature=reference["nAGQ"]).fit()
        chisq = pd.DataFrame(reference["anova_type2"]).loc["chisq"].astype(float)
        errors = (
            fit.fe_params - list(reference["coef"].values()),
            fit.bse_fe / list(reference["se"].values()) - 1,
            fit.anova().set_index("term")["chisq"] / chisq - 1,
        )
        differences.append([error.abs().max() for error in errors])
    return np.max(differences, axis=0)


def main(folder):
    theirs = glmer_seconds(folder)
    print("| Case | Rows | glmer (s) | Laplace (s) | Times as fast | Our default (s) | Times as fast |", end="")
    print(" Coefficient differs by | Standard error | Chi-square |\n|---|" + "--:|" * 9)
    for path in sorted(folder.glob("*.json")):
        case = json.loads(path.read_bytes())
        data = pd.read_csv(folder / case["data"])
        data = data.query(case["subset"]) if case["subset"] else data
        glmer = theirs[case["case"]]
        ours = [our_seconds(case["formula"], data, quadrature) for quadrature in (1, None)]
        times = " | ".join(f"{seconds:.3f} | {glmer / seconds:.1f}" for seconds in ours)
        coefficient, se, chisq = largest_differences(case, data)
        print(
            f"| {case['case']} | {len(data):,} | {glmer:.2f} | {times} | {coefficient:.0e} | {se:.3%} | {chisq:.3%} |"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[2] / "shared/reference/glmm")
