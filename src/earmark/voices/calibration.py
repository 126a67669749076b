"""Fits the weights that turn a voice model's scores into probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from earmark.arrays import Flags
from earmark.voices.matching import CONFIDENT, Ratios, bent, confidences, enough, stranger_odds

PULL = 0.02  # toward the starting weights, for each unit of their squared distance
TYPICAL_SHORTNESS = 0.35  # of three seconds against ten


@dataclass(frozen=True)
class Calibration:
    """Holds shares from 0 to 1, which were measured on people who were left out of the fit."""

    people: int
    trials: int
    named_right: float  # of enrolled people's trials
    wrong_name: float  # of all trials
    strangers_named: float


class Trials(NamedTuple):
    """Holds the voices that were tried against one library."""

    features: Ratios  # [trials, people, features], from `match_features`
    same: Flags  # [trials, people]; a stranger's row is all False


def fit(libraries: Sequence[Trials], start: tuple[float, ...] | None = None) -> tuple[float, ...]:
    """Finds the weights under which `confidences` gives the true answers the highest probability.

    Strangers count for the share of the trials that `confidences` expects, however many of them there are. What the
    trials say nothing about stays as in `start`.
    """
    from scipy.optimize import minimize

    origin = np.array(start) if start else np.zeros(libraries[0].features.shape[-1])

    def cost_and_slope(weights: Ratios) -> tuple[float, Ratios]:
        cost, slope = PULL / 2 * np.square(weights - origin).sum(), PULL * (weights - origin)
        for features, same in libraries:
            known, stranger = same.any(axis=1), stranger_odds(same.shape[1])
            counts = np.where(known, 1, stranger / same.shape[1] * known.sum() / max((~known).sum(), 1))
            ratios = features @ weights
            total = np.logaddexp(np.logaddexp.reduce(ratios, axis=1), np.log(stranger))
            cost += counts @ (total - (ratios * same).sum(axis=1))
            slope += np.tensordot(counts[:, None] * (np.exp(ratios - total[:, None]) - same), features)
        return float(cost), slope

    return tuple(minimize(cost_and_slope, origin, jac=True, method="L-BFGS-B", tol=1e-11).x.round(2).tolist())


def shares(ratios: Ratios, same: Flags, needed: Ratios | float = CONFIDENT) -> tuple[float, float, float]:
    """Returns the shares named right, given a wrong name and of strangers named, from log ratios [trials, people]."""
    named, known = confidences(ratios) >= needed, same.any(axis=1)
    right, wrong, strangers = (
        float(each.any(axis=1).sum() / max(len(each), 1))
        for each in ((named & same)[known], named & ~same, named[~known])
    )
    return right, wrong, strangers


def migrated(stored: tuple[float, ...]) -> tuple[float, ...]:
    """Returns a stored calibration as weights of `match_features`.

    A library may hold twelve weights: six of conditions, and six of the same conditions times the cosine. The new
    weights equal those at the cosine at which they begin to give names, so that they go on naming from there.
    """
    if len(stored) != 12:
        return stored
    plain, by_cosine = np.reshape(stored, (2, 6))
    slope = by_cosine[0] + TYPICAL_SHORTNESS * by_cosine[1]
    cosine = (enough(1) - plain[0] - TYPICAL_SHORTNESS * plain[1]) / max(slope, 1)
    one, short, masked, both_masked, narrow, both_narrow = (plain + by_cosine * cosine).tolist()
    slope /= 1 + 2 * max(cosine, 0)  # the slope of `bent`
    return one - float(slope * bent(cosine)), float(slope), short, masked, narrow, both_masked, both_narrow
