"""Fits a `Decision` to examples of the choice that it makes."""

from collections import defaultdict

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from earmark.diarization.weights import Decision

RIDGE = 0.1


class Choices:
    """Collects choices among options that each have cues, and fits a multinomial logistic model to them."""

    def __init__(self) -> None:
        self._by_options = defaultdict(list)

    def add(self, cues, right, weights, *, allowed=None, or_none=False) -> None:
        """`right` [choices, options] marks the right options. With `or_none`, no mark means that none is right."""
        self._names = list(cues)
        values = np.stack([np.broadcast_to(each, right.shape) for each in cues.values()], axis=2)
        barred = np.zeros(right.shape) if allowed is None else np.where(allowed, 0, -50.0)
        if or_none:
            values, barred = np.pad(values, ((0, 0), (0, 1), (0, 0))), np.pad(barred, ((0, 0), (0, 1)))
            right = np.column_stack([right, ~right.any(axis=1)])
        some = right.any(axis=1) & (weights > 0)
        self._by_options[right.shape[1]].append((values[some], barred[some], right[some], weights[some]))

    def add_yes_or_no(self, cues, yes, weights) -> None:
        self.add({name: values[:, None] for name, values in cues.items()}, yes[:, None], weights, or_none=True)

    def fitted(self, *, all_in_favour=False) -> Decision:
        """With `all_in_favour`, no weight but the bias is negative, which keeps the decision sane on unmet sounds."""
        groups = [[np.concatenate(part) for part in zip(*rows, strict=True)] for rows in self._by_options.values()]

        def loss(weights):
            total, gradient = RIDGE * weights @ weights / 2, RIDGE * weights
            for values, barred, right, importance in groups:
                flat = values.reshape(-1, len(weights))
                chances = np.exp(log_softmax((flat @ weights).reshape(barred.shape) + barred, axis=1)) + 1e-30
                hit = (chances * right).sum(axis=1)
                total -= importance @ np.log(hit)
                gradient = gradient + (chances * (1 - right / hit[:, None]) * importance[:, None]).ravel() @ flat
            return total / 100, gradient / 100

        bounds = [(0 if all_in_favour and name != "bias" else None, None) for name in self._names]
        found = minimize(
            loss, np.zeros(len(self._names)), jac=True, method="SLSQP", bounds=bounds, options={"maxiter": 300}
        ).x
        return Decision(dict(zip(self._names, found.round(3).tolist(), strict=True)))
