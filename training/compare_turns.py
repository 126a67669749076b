"""Measures the fitted clustering beside plain agglomerative clustering and VBx, on the same pieces.

    PYTHONPATH=benchmarks python training/compare_turns.py FIT TEST...

FIT is the folder that `fit_turns.py` was given, and the other two methods are tuned on it too. Each TEST is a data
folder. Only the clustering differs: all three share the pieces, the removal of singing and the assignment.
"""

import sys
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from conversations import Example, examples_of
from scipy.optimize import linear_sum_assignment
from turns import labelled, print_errors
from usual_clusterings import Vbx, agglomerative

from earmark import Turn
from earmark.diarization.assignment import assign, with_unheard_partner
from earmark.diarization.base import SpeakerCount
from earmark.diarization.clustering import NOBODY, sums_by
from earmark.diarization.diarizer import people_in, spoken_in, telling, turns_of
from earmark.diarization.observations import Observations
from earmark.diarization.weights import decisions_for

DECISIONS = decisions_for("campplus")
Method = Callable[[Observations], np.ndarray]


def people_by(clustering: Callable, least: float, settings: tuple, pieces: Observations) -> np.ndarray:
    """Clusters as `people_in` does. A cluster of under `least` seconds is nobody, unless it is the largest."""
    chosen, people = telling(pieces), np.full(len(pieces), NOBODY)
    labels = clustering(pieces.vectors[chosen], *settings)
    seconds = np.bincount(labels, pieces.duration[chosen])
    real = seconds >= min(least, seconds.max())
    people[chosen] = np.where(real, np.cumsum(real) - 1, NOBODY)[labels]
    return people


def tuned(clustering: Callable, grid: list[list[float]], examples: list[Example]) -> Method:
    """Searches the grid, whose first axis is the least seconds, for the most speech given to the right person."""

    def seconds_right(method: Method) -> float:
        total = 0.0
        for each in examples:
            shared = sums_by(
                assign(each.pieces, method(each.pieces), DECISIONS).first, each.truth, each.pieces.duration
            )
            total += shared[linear_sum_assignment(-shared)].sum()
        return total

    best = max((partial(people_by, clustering, least, rest) for least, *rest in product(*grid)), key=seconds_right)
    print("tuned to", *best.args[1:], file=sys.stderr)
    return best


def turns_by(method: Method, example: Example) -> list[Turn]:
    pieces = example.pieces
    return turns_of(pieces, with_unheard_partner(pieces, assign(pieces, method(pieces), DECISIONS)), example.duration)


def talk_in(paths: list[Path]) -> dict[Path, Example]:
    return {path: each[spoken_in(each.pieces, DECISIONS)] for path, each in examples_of(paths, "campplus").items()}


def main(fit: Path, *tests: Path) -> None:
    examples = list(talk_in([path for paths in labelled(fit).values() for path in paths]).values())
    people = [each.pieces.vectors[telling(each.pieces) & (share > 0.7)] for each in examples for share in each.truth.T]
    vbx = Vbx([vectors for vectors in people if len(vectors) > 2])
    methods = {
        "agglomerative": tuned(agglomerative, [[0, 2, 4], [0.2, 0.25, 0.3, 0.35, 0.4]], examples[::2]),
        "VBx": tuned(vbx, [[0], [0.35, 0.45], [0.1, 0.2, 0.4], [1, 3, 9], [0, 0.6]], examples[::2]),
        "earmark": partial(people_in, decisions=DECISIONS, count=SpeakerCount()),
    }
    for groups in map(labelled, tests):
        answers: dict[str, dict] = {name: {} for name in methods}
        for path, each in talk_in([path for paths in groups.values() for path in paths]).items():
            for name, method in methods.items():
                found = turns_by(method, each) if len(each.pieces) else []
                answers[name][path] = {"turns": list(map(asdict, found))}
        print_errors(answers, groups)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
