"""Draws how often a confidence comes true, for a small, a large and a very large library."""

from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.special import expit, logit

from earmark.voices.calibration import shares
from earmark.voices.matching import CONFIDENT, NEAR_MISS, confidences

HUGE = 10_000
EDGES = (NEAR_MISS, 0.3, 0.5, 0.7, CONFIDENT, 0.97, 0.99, 1.01)
TICKS = (0.1, 0.5, 0.9, 0.99, 0.999)


def enlarged(ratios: np.ndarray, same: np.ndarray, forms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fills a library up to `HUGE` people, whose log ratios are drawn from all strangers' in the same form of trial.

    That keeps the real share of look-alikes, which made-up voices would not have.
    """
    random, more = np.random.default_rng(0), np.zeros((len(ratios), HUGE - ratios.shape[1]), np.float32)
    for form in np.unique(forms):
        own = forms == form
        more[own] = random.choice(ratios[own][~same[own]], more[own].shape)
    return np.hstack([ratios, more]), np.pad(same, ((0, 0), (0, more.shape[1])))


def plot(scored: list[tuple[np.ndarray, np.ndarray, np.ndarray]], file: Path) -> None:
    """Takes each library's log ratios and true answers [trials, people], and its trials' forms."""
    import matplotlib.pyplot as plt

    sizes = {
        size: [np.concatenate(parts) for parts in zip(*(s for s in scored if s[0].shape[1] == size), strict=True)]
        for size in (10, 300)
    }
    curves = {f"{size} people": parts[:2] for size, parts in sizes.items()}
    curves[f"{HUGE:,} people (simulated)"] = enlarged(*sizes[300])
    figure, panels = plt.subplots(1, 3, figsize=(10, 3.7), sharey=True, layout="constrained")
    for panel, (title, (ratios, same)) in zip(panels, curves.items(), strict=True):
        stated, right = confidences(ratios).max(axis=1), same[np.arange(len(same)), ratios.argmax(axis=1)]
        print(title, "named from 90%:", " / ".join(f"{100 * each:.1f}" for each in shares(ratios, same)))
        for low, high in pairwise(EDGES):
            own = (stated >= low) & (stated < high)
            print(f"    stated {stated[own].mean():.3f}, true {right[own].mean():.3f}, of {own.sum()}")
            hits, misses = right[own].sum() + 0.5, (~right[own]).sum() + 0.5
            true, spread = hits / (hits + misses), 2 * np.sqrt(1 / hits + 1 / misses)
            bar = np.abs(expit(logit(true) + np.array([[-spread], [spread]])) - true)
            panel.errorbar(stated[own].mean(), true, bar, fmt="o", color="tab:blue", capsize=3)
        panel.plot([0.05, 0.9998], [0.05, 0.9998], color="grey", linewidth=1, zorder=0)
        panel.axvline(CONFIDENT, color="tab:orange", linestyle=":")
        panel.set(title=title, xlabel="stated confidence", xscale="logit", yscale="logit", ylim=(0.05, 0.9998))
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_ticks(TICKS, [str(each) for each in TICKS])
        panel.minorticks_off()
    panels[0].set_ylabel("share that was right")
    figure.savefig(file, dpi=90)
