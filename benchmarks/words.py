"""Words, beside the peer. The definitions are in docs/benchmarks.md."""

import json
import re
from pathlib import Path

import jiwer
from accuracy import annotation, labels_of, speed, true_turns
from harness import contest, shows, table
from pyannote.metrics.diarization import DiarizationErrorRate

from earmark.transcription.whisper.sources import prepare
from earmark.workers import usable_cores


def spoken(text: str) -> list[str]:
    return re.sub(r"[^a-z0-9']+", " ", text.lower()).split()


def word_scores(answers: dict, files: list[Path]) -> str:
    references, hypotheses, invented, matched, right = [], [], 0, 0, 0
    for file in files:
        truth, segments = json.loads(labels_of(file, ".json").read_text())["turns"], answers[file]["segments"]
        said = [(word, turn["speaker"]) for turn in truth for word in spoken(turn["text"])]
        heard = [(word, segment["speaker"]) for segment in segments for word in spoken(segment["text"])]
        references.append(" ".join(word for word, _ in said))
        hypotheses.append(" ".join(word for word, _ in heard))
        for word in (word for segment in segments for word in segment["words"]):
            invented += all(word["start"] > turn["end"] + 1 or word["end"] < turn["start"] - 1 for turn in truth)
        if answers[file].get("turns"):
            person = DiarizationErrorRate().optimal_mapping(true_turns(file), annotation(answers[file]["turns"]))
            for chunk in jiwer.process_words(references[-1], hypotheses[-1]).alignments[0]:
                for step in range(chunk.ref_end_idx - chunk.ref_start_idx) if chunk.type == "equal" else ():
                    matched += 1
                    right += person.get(heard[chunk.hyp_start_idx + step][1]) == said[chunk.ref_start_idx + step][1]
    speakers = f", {100 * right / matched:.1f}" if matched else ""
    return f"{100 * jiwer.wer(references, hypotheses):.1f} ({invented}{speakers})"


def words(data: Path, peers: bool, whisper: str = "base") -> dict[str, list[float]]:
    groups = shows(data)
    every_show = [file for files in groups.values() for file in files]
    peer = {"folder": prepare(whisper), "threads": usable_cores()}
    entries = {
        "faster-whisper 1.2.1": ("faster-whisper", peer | {"batched": False}),
        "the same, batched and greedy": ("faster-whisper", peer | {"batched": True}),
    } if peers else {}  # fmt: skip
    ours = {"task": "transcribe", "whisper": whisper, "voices": data / "enroll"}
    entries["earmark, with speakers and names"] = ("earmark", ours | {"keep_freed_memory": True})
    if peers:
        entries["the same, without keep_freed_memory"] = ("earmark", ours)
    rows = []
    for label, (name, options) in entries.items():
        answers, usage = contest(name, every_show, **options)
        scores = [word_scores(answers, files) for files in groups.values()]
        rows.append([label, *scores, f"{speed(answers, every_show):.0f}x", f"{usage.megabytes:.0f}"])
    title = f"Words, Whisper {whisper}: WER % (invented words, % of matched words with the right speaker)"
    table(title, ["", *groups, "speed", "peak MB"], rows)
    return {label: [float(cell.split()[0]) for cell in cells[: len(groups)]] for label, *cells in rows}
