"""Groups pieces into people, by merging clusters for as long as two are more likely one person than not.

No fixed cosine works, since short pieces and music both lower a person's similarity to themselves. So the cosine is
one cue among several, beside the evidence behind it and what segmentation has heard.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np

from earmark.arrays import Floats, Indices, unit
from earmark.diarization.base import SpeakerCount
from earmark.diarization.observations import Observations
from earmark.diarization.weights import Cues, Decision, Decisions

NOBODY = -1
UNLIKE = -5.0  # log odds of being one person; lower ones say no more
BLOCK = 300  # pieces that are clustered at once, about 12 minutes
REPLAYED = 0.9  # two pieces with this cosine are the same audio, and their evidence counts once


def sums_by(labels: Indices, values: Floats, weights: Floats) -> Floats:
    """Returns each label's weighted sum of the rows of `values`."""
    sums = np.zeros((labels.max() + 1, values.shape[1]), np.float32)
    np.add.at(sums, labels, values * weights[:, None])
    return sums


class Clusters:
    """Holds sums over each cluster's pieces, so that merging two clusters is adding their rows."""

    def __init__(self, pieces: Observations, labels: Indices, novelty: Floats) -> None:
        """`novelty` is 1 for a piece that is heard once, and 1/n for one that is played n times."""
        self.labels, count = labels, labels.max() + 1
        self.vectors = sums_by(labels, pieces.vectors, pieces.evidence)
        measures = np.column_stack([np.ones(len(pieces)), pieces.clarity, pieces.narrow, pieces.silero])
        self.measures = sums_by(labels, measures, pieces.embedded * novelty)
        self.links = np.zeros((count, count, 3), np.float32)
        one, other = pieces.links.pairs.T
        shorter = np.minimum(pieces.duration[one], pieces.duration[other]) * novelty[one]
        np.add.at(self.links, (labels[one], labels[other]), (pieces.link_kinds() * shorter).T)
        self.links = (self.links + self.links.transpose(1, 0, 2)) / 2

    def means(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Returns each cluster's seconds, how masked and how narrow it is, and its mean probability by Silero."""
        clarity, narrow, silero = self.measures[:, 1:].T / self.measures[:, 0]
        return self.measures[:, 0], 1 - np.sqrt(clarity), narrow, silero

    def ranks(self) -> Indices:
        """Returns how many clusters have more evidence than each."""
        return np.argsort(np.argsort(-self.measures[:, 1], kind="stable"))

    def pair_cues(self) -> Cues:
        """Returns the cues [clusters, clusters] to whether two clusters are one person."""
        seconds, masked, narrow, _ = self.means()
        directions = unit(self.vectors)
        cosine = np.einsum("ad,bd->ab", directions, directions)  # unlike BLAS, einsum starts no threads
        same, different, runs_on = self.links.transpose(2, 0, 1)
        shorter = np.minimum.outer(seconds, seconds)
        both_masked = np.minimum.outer(masked, masked)
        return {
            "bias": np.ones_like(cosine),
            "cosine": cosine,
            "cosine, both masked": cosine * both_masked,  # the same music makes two people alike
            "brevity": 1 / (1 + shorter),
            "both masked": both_masked,
            "one masked": np.abs(np.subtract.outer(masked, masked)),
            "both narrow": np.minimum.outer(narrow, narrow),
            "linked as two voices": different / (same + different + 1),
            "runs on": runs_on / (runs_on + shorter / 2),
        }

    def merge(self, kept: Indices, gone: Indices) -> None:
        """Adds each of the clusters `gone` to its partner in `kept`, and numbers the clusters afresh."""
        for sums in (self.vectors, self.measures, self.links, self.links.transpose(1, 0, 2)):
            sums[kept] += sums[gone]
        left = np.delete(np.arange(len(self.vectors)), gone)
        numbers = np.zeros(len(self.vectors), np.intp)
        numbers[left] = np.arange(len(left))
        numbers[gone] = numbers[kept]
        self.labels, self.vectors, self.measures = numbers[self.labels], self.vectors[left], self.measures[left]
        self.links = self.links[np.ix_(left, left)]


def cluster(pieces: Observations, same_person: Decision) -> Clusters:
    """Clusters each block of the recording alone, and then the blocks' clusters together, to keep time linear."""
    labels, novelty = np.zeros(len(pieces), np.intp), np.ones(len(pieces), np.float32)
    blocks = np.arange(len(pieces)) * -(-len(pieces) // BLOCK) // len(pieces)
    for block in range(blocks[-1] + 1):
        inside, used = blocks == block, labels.max() + (block > 0)
        own = pieces[inside]
        novelty[inside] = 1 / (np.einsum("ad,bd->ab", own.vectors, own.vectors) > REPLAYED).sum(axis=1).clip(1)
        clusters = Clusters(own, np.arange(len(own)), novelty[inside])
        deque(merging(clusters, same_person), maxlen=0)
        labels[inside] = used + clusters.labels
    if blocks[-1]:
        clusters = Clusters(pieces, labels, novelty)
        deque(merging(clusters, same_person), maxlen=0)
    return clusters


def merging(clusters: Clusters, same_person: Decision) -> Iterator[tuple[Cues, Floats]]:
    """Merges in rounds, and yields the cues and log odds before each.

    A round joins the pairs that prefer one another and are nearly as sure as the surest.
    """
    while True:
        cues = clusters.pair_cues()
        odds = same_person(cues)
        np.fill_diagonal(odds, -np.inf)
        yield cues, odds
        if odds.max() <= 0:
            return
        own, partner = np.arange(len(odds)), odds.argmax(axis=1)
        kept = own[(partner[partner] == own) & (own < partner) & (odds[own, partner] > odds.max() / 2)]
        clusters.merge(kept, partner[kept])


def person_cues(clusters: Clusters, same_person: Decision) -> Cues:
    """Returns the cues [clusters] to whether a cluster is a new person, and not an odd moment of a larger one."""
    (seconds, masked, _, silero), ranks = clusters.means(), clusters.ranks()
    odds = np.where(np.greater.outer(ranks, ranks), same_person(clusters.pair_cues()), -np.inf)
    likeness = np.logaddexp.reduce(odds, axis=1).clip(UNLIKE)
    return {
        "bias": np.ones_like(seconds),
        "like a larger cluster": likeness,
        "like a larger cluster, masked": likeness * masked,
        "few larger clusters": 1 / np.sqrt(np.maximum(ranks, 1, dtype=np.float32)),
        "brevity": 1 / (1 + seconds),
        "masked": masked,
        "clear, but doubted by Silero": (1 - silero) * (1 - masked),
    }


def people_among(clusters: Clusters, decisions: Decisions) -> Indices:
    """Returns each piece's person from 0, or NOBODY if its cluster is not one."""
    real = (decisions.new_person(person_cues(clusters, decisions.same_person)) > 0) | (clusters.ranks() == 0)
    return np.where(real, np.cumsum(real) - 1, NOBODY)[clusters.labels]


def with_count(pieces: Observations, labels: Indices, count: SpeakerCount) -> Indices:
    """Joins or splits clusters until their number is within the user's bounds, as far as there are pieces."""
    while count.most is not None and labels.max() >= count.most:
        labels = _one_fewer(pieces, labels)
    while labels.max() + 1 < min(count.least, len(pieces)):
        labels = _one_more(pieces, labels)
    return labels


def _one_fewer(pieces: Observations, labels: Indices) -> Indices:
    """Joins the two clusters whose joining costs the least fit, so small ones and alike ones go first."""
    sums = sums_by(labels, pieces.vectors, pieces.evidence)
    products = np.einsum("ad,bd->ab", sums, sums)
    squares = products.diagonal()
    loss = np.add.outer(np.sqrt(squares), np.sqrt(squares)) - np.sqrt(np.add.outer(squares, squares) + 2 * products)
    np.fill_diagonal(loss, np.inf)
    kept, gone = np.unravel_index(loss.argmin(), loss.shape)
    return np.unique(np.where(labels == gone, kept, labels), return_inverse=True)[1]


def _one_more(pieces: Observations, labels: Indices) -> Indices:
    """Splits the cluster whose halves gain the most fit, across the direction in which its pieces differ most."""
    options = []
    for label in np.flatnonzero(np.bincount(labels) > 1).tolist():
        members = np.flatnonzero(labels == label)
        vectors, evidence = pieces.vectors[members], pieces.evidence[members]
        centred = vectors - np.average(vectors, axis=0, weights=evidence)
        position = centred @ np.linalg.svd(centred * np.sqrt(evidence)[:, None], full_matrices=False).Vh[0]
        side, order = (position > 0).astype(np.intp), position.argsort()
        side[order[0]], side[order[-1]] = 0, 1  # neither half is empty, even if all the pieces are equal
        halves = sums_by(side, vectors, evidence)
        options.append((np.linalg.norm(halves, axis=1).sum() - np.linalg.norm(halves.sum(axis=0)), members[side > 0]))
    split = labels.copy()
    split[max(options, key=lambda option: option[0])[1]] = labels.max() + 1
    return split
