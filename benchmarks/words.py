"""Words, beside the peer. The definitions are in docs/benchmarks/words.md."""

import json
import re
import tempfile
from itertools import product
from pathlib import Path

import jiwer
from accuracy import annotation, labels_of, speed, true_turns
from costs import looped
from harness import contest, earmark, shows, table
from joined import sentences
from pyannote.metrics.diarization import DiarizationErrorRate

from earmark import Pipeline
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


def words(data: Path, peers: bool, whisper: str | None = None, part: slice = slice(None)) -> dict[str, list[float]]:
    """Our side runs the default recogniser, or a Whisper model. `part` picks some shows of each level."""
    groups = {level: files[part] for level, files in shows(data).items()}
    every_show = [file for files in groups.values() for file in files]
    peer = {"folder": prepare("base"), "threads": usable_cores()}
    entries = {"faster-whisper base": ("faster-whisper", peer | {"batched": False})} if peers else {}
    if peers and part == slice(None):
        entries["the same, batched and greedy"] = ("faster-whisper", peer | {"batched": True})
    ours = {"task": "transcribe", "whisper": whisper, "voices": data / "enroll", "keep_freed_memory": True}
    entries["earmark, with speakers and names"] = ("earmark", ours)
    rows = []
    for label, (name, options) in entries.items():
        answers, usage = contest(name, every_show, **options)
        scores = [word_scores(answers, files) for files in groups.values()]
        rows.append([label, *scores, f"{speed(answers, every_show):.1f}x", f"{usage.megabytes:.0f}"])
    title = "Words: WER % (invented words, % of matched words with the right speaker)"
    table(title, ["", *groups, "speed", "peak MB"], rows)
    return {label: [float(cell.split()[0]) for cell in cells[: len(groups)]] for label, *cells in rows}


def vocabulary(data: Path, peers: bool) -> None:
    """A rare word is one of four letters or more that Whisper has no token for, with or without a capital."""
    tokens = json.loads((prepare("base") / "tokenizer.json").read_bytes())["model"]["vocab"]

    def rare(said: list[str]) -> list[str]:
        return sorted(
            {w for w in said if len(w) > 3 and w.isalpha() and not {f"Ġ{w}", f"Ġ{w.title()}"} & tokens.keys()}
        )

    decoys, pipeline, rows = rare([w for each in sentences(data)["en"] for w in spoken(each.text)]), Pipeline(), []
    for level, listed in product(("clean", "bed0"), ("nothing", "its rare words", "others' rare words")):
        references, hypotheses, misses, total = [], [], 0, 0
        for file in shows(data)[level]:
            said = [
                w for turn in json.loads(labels_of(file, ".json").read_text())["turns"] for w in spoken(turn["text"])
            ]
            terms = {"nothing": [], "its rare words": rare(said)}.get(listed, [w for w in decoys if w not in said])
            segments = pipeline.transcribe(file, vocabulary=terms, language="en").segments
            heard = spoken(" ".join(segment.text for segment in segments))
            misses += sum(max(said.count(word) - heard.count(word), 0) for word in rare(said))
            total += sum(map(said.count, rare(said)))
            references.append(" ".join(said))
            hypotheses.append(" ".join(heard))
        rows.append([level, listed, f"{misses} of {total}", 100 * jiwer.wer(references, hypotheses)])
    table("Vocabulary", ["level", "listed", "rare words missed", "WER %"], rows)


def footprint(data: Path, peers: bool) -> None:
    with tempfile.TemporaryDirectory() as empty:
        usages = {"converting Parakeet": earmark("models", "fetch", "parakeet", EARMARK_CACHE=empty)}
    clip, long = (looped(shows(data)["bed10"][-1], seconds) for seconds in (10, 900))
    usages["10 s, the best of four"] = min((earmark("transcribe", clip) for _ in range(4)), key=lambda u: u.seconds)
    usages["15 minutes"] = earmark("transcribe", long)
    rows = [[label, usage.seconds, f"{usage.megabytes:.0f}"] for label, usage in usages.items()]
    table("Whole commands with Parakeet", ["", "seconds", "peak MB"], rows)
