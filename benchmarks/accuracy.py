"""Reads the labels, scores turns against them, and plots the errors."""

import warnings
from pathlib import Path

from matplotlib.figure import Figure
from pyannote.core import Annotation, Segment
from pyannote.metrics.diarization import DiarizationErrorRate

warnings.filterwarnings("ignore", "'uem' was approximated")


def speed(answers: dict, files: list[Path]) -> float:
    return sum(answers[file]["duration"] for file in files) / sum(answers[file]["seconds"] for file in files)


def labels_of(file: Path, suffix: str) -> Path:
    beside = file.with_suffix(suffix)
    return beside if beside.exists() else file.parent.parent / "labels" / beside.name


def annotation(turns) -> Annotation:
    result = Annotation()
    for number, turn in enumerate(turns):
        result[Segment(turn["start"], turn["end"]), number] = turn["speaker"]
    return result


def true_turns(file: Path) -> Annotation:
    lines = [line.split() for line in labels_of(file, ".rttm").read_text().splitlines()]
    return annotation({"start": float(f[3]), "end": float(f[3]) + float(f[4]), "speaker": f[7]} for f in lines)


def diarization_error(answers: dict, files: list[Path]) -> float:
    metric = DiarizationErrorRate(collar=0.5)
    for file in files:
        metric(true_turns(file), annotation(answers[file]["turns"]))
    return 100 * abs(metric)


def plot(errors: dict[str, dict[str, list[float]]], path: Path) -> None:
    """`errors` are what `turns` and `words` returned, at all four levels."""
    titles = {"turns": "Who spoke when: DER %", "words": "What they said: WER %"}
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    for axes, (part, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        colours = {True: iter(["#1f6feb", "#8cb8f5"]), False: iter(["#555555", "#aaaaaa"])}
        for label, values in errors[part].items():
            ours = label.startswith("earmark")
            axes.plot(
                ["no music", "+10 dB", "0 dB", "−5 dB"],
                values,
                "o-" if ours else "s--",
                label=label,
                color=next(colours[ours]),
            )
        axes.set(title=title, xlabel="speech over music (synthetic shows)", ylim=0)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    figure.savefig(path, dpi=100)
