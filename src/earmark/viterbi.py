"""The best path through a row of choices, when changing one's choice has a cost."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

K = TypeVar("K")


def best_path(fits: Iterable[Mapping[K, float]], change_costs: Iterable[float]) -> list[K]:
    """Picks one key of each of `fits`, so that their sum, less the cost of each change, is greatest.

    A step's cost is paid if its key differs from that of the step before. The first cost is not used.
    """
    totals: dict[K, float] = {}
    came_from: list[dict[K, K]] = []
    for step, cost in zip(fits, change_costs, strict=True):
        if not totals:
            totals = dict(step)
            continue
        leader = max(totals, key=totals.__getitem__)
        changed = totals[leader] - cost
        came_from.append({key: key if key in totals and totals[key] >= changed else leader for key in step})
        totals = {key: max(totals.get(key, changed), changed) + fit for key, fit in step.items()}
    path = [max(totals, key=totals.__getitem__)] if totals else []
    for choices in reversed(came_from):
        path.append(choices[path[-1]])
    return path[::-1]
