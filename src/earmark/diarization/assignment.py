"""Gives every piece a speaker, and an overlap two, once clustering has found who the speakers are.

A short piece says little by its embedding. It says more by the pieces around it: whether segmentation hears the same
voice in them, and whether they run on into it. So all the pieces are weighed together, a few times over.
"""

from dataclasses import dataclass

import numpy as np

from earmark.arrays import Floats, Indices
from earmark.diarization.clustering import NOBODY, sums_by
from earmark.diarization.observations import Observations
from earmark.diarization.weights import Cues, Decisions

ROUNDS = 3
LEAST_OVERLAP = 0.2  # the probability by segmentation, under which no second speaker is looked for
PARTNER_SECONDS, PARTNER_SHARE = 2.0, 0.1  # of overlap that proves a second person
NO_BED = 10.0  # dB of speech over music, from which on a second voice is no singer


@dataclass(frozen=True)
class Assignment:
    """Each field is [pieces]."""

    first: Indices
    second: Indices  # NOBODY, but in an overlap


def assign(pieces: Observations, clusters: Indices, decisions: Decisions) -> Assignment:
    """`clusters` holds the label of each piece that was clustered, and NOBODY for the others."""
    everyone, members = np.arange(clusters.max() + 1), clusters != NOBODY
    belief = (clusters[:, None] == everyone).astype(np.float32)  # [pieces, speakers]
    voice = voice_cues(pieces, clusters)
    for _ in range(ROUNDS):
        cues = {**voice, **neighbour_cues(pieces, belief)}
        odds = decisions.speaker(cues)
        likelihood = np.exp(odds - odds.max(axis=1, keepdims=True))
        belief = likelihood / likelihood.sum(axis=1, keepdims=True) * ~pieces.overlapped[:, None]
    first = odds.argmax(axis=1)
    for speaker in everyone:  # clustering has decided that this is a person, so they keep their best piece
        first[np.where(members & (clusters == speaker), odds[:, speaker], -np.inf).argmax()] = speaker
    others = decisions.second_speaker(overlap_cues(pieces, cues))
    others[first[:, None] == everyone] = -np.inf
    real = (pieces.overlap >= LEAST_OVERLAP) & (np.logaddexp.reduce(others, axis=1) > 0)
    return Assignment(first, np.where(real, others.argmax(axis=1), NOBODY))


def with_unheard_partner(pieces: Observations, found: Assignment) -> Assignment:
    """Adds a second speaker if only one was found, although much of the talk has two voices and no music.

    That person never speaks alone, so clustering cannot find them.
    """
    both = pieces.overlapped & (pieces.music > NO_BED)
    if found.first.any() or pieces.duration[both].sum() < max(PARTNER_SECONDS, PARTNER_SHARE * pieces.duration.sum()):
        return found
    return Assignment(found.first, np.where(both, 1, NOBODY))


def voice_cues(pieces: Observations, clusters: Indices) -> Cues:
    """Returns the cues [pieces, speakers] from how each piece sounds."""
    members = clusters != NOBODY
    labels, evidence = clusters[members], pieces.evidence[members]
    sums = sums_by(labels, pieces.vectors[members], evidence)
    # A piece is compared with a speaker's other pieces, so its own share is taken out of their sum.
    member = clusters[:, None] == np.arange(len(sums))
    own, products = member * pieces.evidence[:, None], np.einsum("pd,sd->ps", pieces.vectors, sums)
    squares = np.vecdot(sums, sums) - 2 * own * products + np.square(own)
    cosine = (products - own) / np.sqrt(np.maximum(squares, 1e-3))
    heard = np.sqrt(pieces.embedded)[:, None]
    return {
        "cosine": cosine,
        "cosine, by length": cosine * heard,
        "clustered there": member.astype(np.float32),
    }


def neighbour_cues(pieces: Observations, belief: Floats) -> Cues:
    """Returns the cues [pieces, speakers] from whose the other pieces are believed to be."""
    one, other = pieces.links.pairs.T
    seconds = belief * pieces.duration[:, None]
    firsts = np.flatnonzero(np.diff(one, prepend=-1))
    linked = np.zeros((3, *belief.shape), np.float32)
    for sums, kind in zip(linked, pieces.link_kinds(), strict=True):
        sums[one[firsts]] = np.add.reduceat(seconds[other] * kind[:, None], firsts) if len(one) else 0
    same, different, runs_on = linked
    return {"linked as one voice": same / (same + different + 1), "runs on": runs_on / (runs_on + 1)}


def overlap_cues(pieces: Observations, cues: Cues) -> Cues:
    """Returns the cues [pieces, speakers] to who the second voice is, if it is a person's and not the music's."""
    return {
        "bias": np.ones((len(pieces), 1), np.float32),
        "overlap": pieces.overlap[:, None],
        "over the music": np.tanh(pieces.music / 15)[:, None],
        **{name: cues[name] for name in ("cosine", "linked as one voice", "runs on")},
    }
