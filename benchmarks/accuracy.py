"""Turns, beside the peers. The definitions are in docs/benchmarks.md."""

import warnings
from pathlib import Path

from harness import contest, shows, table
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


def turns(data: Path, peers: bool) -> dict[str, list[float]]:
    groups = shows(data)
    every_show = [file for files in groups.values() for file in files]
    if meetings := sorted(path for path in data.glob("meetings/*") if path.suffix != ".rttm"):
        groups["meetings"] = meetings
    entries = {f"earmark, {m}": ("earmark", {"task": "diarize", "voice_model": m}) for m in ("campplus", "ge2e")}
    rows = []
    for label, (name, options) in (({"senko 0.2.2": ("senko", {})} if peers else {}) | entries).items():
        answers, usage = contest(name, every_show + meetings, **options)
        found = {file: annotation(answer["turns"]) for file, answer in answers.items()}
        errors = [diarization_error(answers, files) for files in groups.values()]
        exact = sum(len(found[file].labels()) == len(true_turns(file).labels()) for file in every_show)
        costs = f"{speed(answers, every_show):.0f}x", usage.cores, f"{usage.megabytes:.0f}"
        rows.append([label, *errors, f"{exact} of {len(every_show)}", *costs])
    table("Turns: DER %", ["", *groups, "speaker count exact", "speed", "cores", "peak MB"], rows)
    return {label: cells[: len(shows(data))] for label, *cells in rows}


def plot(errors: dict[str, dict[str, list[float]]], path: Path) -> None:
    """`errors` are what `turns` and `words` returned, at all four levels."""
    titles = {"turns": "Who spoke when: DER %", "words": "What they said: WER %, Whisper base"}
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    for axes, (part, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        colours = {True: iter(["#1f6feb", "#8cb8f5"]), False: iter(["#555555", "#aaaaaa"])}
        for label, values in errors[part].items():
            if "without" in label:  # its errors are those of the line before
                continue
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
