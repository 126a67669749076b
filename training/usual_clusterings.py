"""The two usual ways to cluster a recording's embeddings, for `compare_turns.py`. Each returns a label for each row."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.linalg import eigh
from scipy.special import softmax

DIMENSIONS, ITERATIONS = 128, 10


def agglomerative(vectors: np.ndarray, cosine: float) -> np.ndarray:
    """Merges by average linkage, down to a fixed cosine."""
    if len(vectors) < 2:
        return np.zeros(len(vectors), int)
    return fcluster(linkage(vectors, "average", "cosine"), 1 - cosine, "distance") - 1


class Vbx:
    """Refines an agglomerative clustering with a Bayesian hidden Markov model (Landini and others, 2022)."""

    def __init__(self, people: list[np.ndarray]) -> None:
        """Fits the two-covariance PLDA to each person's vectors."""
        means = np.array([own.mean(axis=0) for own in people])
        within = np.cov(np.concatenate([own - own.mean(axis=0) for own in people]).T)
        variances, directions = eigh(
            np.cov(means.T), within + 1e-3 * within.trace() / len(within) * np.eye(len(within))
        )
        self._mean, self._between, self._directions = (
            means.mean(axis=0),
            variances[-DIMENSIONS:],
            directions[:, -DIMENSIONS:],
        )

    def __call__(self, vectors: np.ndarray, cosine: float, fa: float, fb: float, loop: float) -> np.ndarray:
        first = agglomerative(vectors, cosine)
        scaled = (vectors - self._mean) @ self._directions * np.sqrt(self._between)
        belief = softmax(7.0 * np.eye(first.max() + 1)[first], axis=1)  # [pieces, speakers]
        priors = np.full(belief.shape[1], 1 / belief.shape[1])
        for _ in range(ITERATIONS):
            variances = 1 / (1 + fa / fb * belief.sum(axis=0)[:, None] * self._between)
            means = fa / fb * variances * (belief.T @ scaled)
            likelihood = softmax(fa * (scaled @ means.T - (variances + means**2) @ self._between / 2), axis=1) + 1e-30
            belief, priors = _forward_backward(likelihood, priors, loop)
        return np.unique(belief.argmax(axis=1), return_inverse=True)[1]


def _forward_backward(likelihood: np.ndarray, priors: np.ndarray, loop: float) -> tuple[np.ndarray, np.ndarray]:
    """Returns the belief in each piece's speaker, and new priors from how often each speaker is entered."""
    forward, backward, scales = np.zeros_like(likelihood), np.ones_like(likelihood), np.ones(len(likelihood))
    for piece, row in enumerate(likelihood):
        joint = row * (loop * forward[piece - 1] + (1 - loop) * priors if piece else priors)
        forward[piece], scales[piece] = joint / joint.sum(), joint.sum()
    for piece in range(len(likelihood) - 1, 0, -1):
        later = likelihood[piece] * backward[piece] / scales[piece]
        backward[piece - 1] = loop * later + (1 - loop) * priors @ later
    belief = forward * backward
    entered = belief[0] + (1 - loop) * priors * (likelihood * backward / scales[:, None])[1:].sum(axis=0)
    return belief, entered / entered.sum()
