"""Fits the weights that turn a voice model's cosines into probabilities."""

from dataclasses import dataclass

import numpy as np

from earmark.arrays import Flags, Floats
from earmark.voices.matching import CONFIDENT, Ratios, confidences

PULL = 0.02  # toward the starting weights, for each unit of their squared distance


@dataclass(frozen=True)
class Calibration:
    """Shares from 0 to 1, measured on people who were left out of the fit."""

    people: int
    trials: int
    named_right: float  # of enrolled people's trials
    wrong_name: float  # of all trials
    strangers_named: float


def fit(features: Floats, same: Flags, start: tuple[float, ...] | None) -> tuple[float, ...]:
    """Logistic regression over [trials, people, features], by Newton's method.

    The sample's own odds are taken out, so that the weights give a likelihood ratio. What the trials say
    nothing about stays as in `start`.
    """
    x, wanted = features.reshape(-1, features.shape[-1]).astype(np.float64), same.ravel()
    prior, pull = np.log(wanted.mean() / (1 - wanted.mean())), PULL * np.eye(x.shape[1])
    origin = np.array(start) if start else np.zeros(x.shape[1])

    def cost(weights: Ratios) -> float:
        errors = np.logaddexp(0, np.where(wanted, -1, 1) * (x @ weights + prior))
        return float(errors.sum() + PULL / 2 * np.square(weights - origin).sum())

    weights = origin
    for _ in range(50):
        p = (1 + np.tanh((x @ weights + prior) / 2)) / 2
        step = np.linalg.solve((x.T * (p * (1 - p))) @ x + pull, x.T @ (p - wanted) + pull @ (weights - origin))
        before = cost(weights)
        while cost(weights - step) > before and np.abs(step).max() > 1e-4:
            step /= 2
        weights = weights - step
        if np.abs(step).max() < 1e-3:
            break
    return tuple(weights.round(3).tolist())


def shares(ratios: Ratios, same: Flags) -> tuple[float, float, float]:
    """Named right, wrong name and strangers named, from log ratios [trials, people]."""
    named, known = np.array([confidences(row) for row in ratios]) >= CONFIDENT, same.any(axis=1)
    right, wrong, strangers = (
        float(each.any(axis=1).sum() / max(len(each), 1))
        for each in ((named & same)[known], named & ~same, named[~known])
    )
    return right, wrong, strangers
