"""Maximise a likelihood that has an exact gradient, and confirm that the result is a maximum."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from crossview.errors import InputError

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]

# Parameters are in log odds for each standard deviation of a predictor, so this curvature is a standard error of 10.
FLAT = 1e-2
STEP = 1e-5


@dataclass(frozen=True)
class Maximum:
    parameters: np.ndarray
    log_likelihood: float
    covariance: np.ndarray
    flat_directions: np.ndarray  # parameters x directions along which the data say nothing


def information(objective: Objective, parameters: np.ndarray) -> np.ndarray:
    """Minus the Hessian, by differences of the gradient."""
    gradient = objective(parameters)[1]
    rows = np.array([gradient - objective(parameters + step)[1] for step in STEP * np.eye(len(parameters))])
    return (rows + rows.T) / (2 * STEP)


def maximise(objective: Objective, start: np.ndarray, iterations: int) -> Maximum:
    """Run BFGS, again if need be, until the maximum is less than a thousandth of a standard error away."""
    parameters = start
    curvatures, directions = np.linalg.eigh(information(objective, parameters))
    for _ in range(5):
        scale = directions / np.sqrt(np.maximum(np.abs(curvatures), 1))
        parameters = _climb(objective, parameters, scale, iterations)
        curvatures, directions = np.linalg.eigh(information(objective, parameters))
        value, gradient = objective(parameters)
        if curvatures[0] < -FLAT:
            # A variance of zero always has zero gradient, even where it is a saddle.
            parameters = parameters + 0.1 * directions[:, 0]
        elif np.sum((gradient @ directions) ** 2 / np.maximum(curvatures, FLAT)) < 1e-6:
            curved = curvatures > FLAT
            covariance = directions[:, curved] / curvatures[curved] @ directions[:, curved].T
            return Maximum(parameters, value, covariance, directions[:, ~curved])
    raise InputError(
        "The model did not converge: the data may be too few for it. Try fewer random slopes or interactions."
    )


def _climb(objective: Objective, start: np.ndarray, scale: np.ndarray, iterations: int) -> np.ndarray:
    """BFGS in coordinates whose unit is about one standard error."""

    def loss(position: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = objective(start + scale @ position)
        return -value, -gradient @ scale

    options = {"gtol": 1e-5, "maxiter": iterations}
    return start + scale @ minimize(loss, np.zeros(len(start)), jac=True, method="BFGS", options=options).x
