"""Times a named transcript with `--device cuda` beside the same machine's CPU, and compares their words."""

import sys
import tempfile
import wave
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
from harness import earmark as command
from harness import shows, table, timed

import earmark
from earmark.audio.source import load_mono


def differing(ours: list[earmark.Result], theirs: list[earmark.Result]) -> float:
    """Returns the percentage of words that differ in their spelling or their speaker's name."""

    def said(result: earmark.Result) -> list[tuple[str | None, str]]:
        names = {speaker.id: speaker.name for speaker in result.speakers}
        words = ((names.get(each.speaker), word) for each in result.segments for word in each.text.lower().split())
        return [(name, word.strip(".,;:!?")) for name, word in words]

    pairs = [SequenceMatcher(None, said(a), said(b), autojunk=False) for a, b in zip(ours, theirs, strict=True)]
    equal = sum(block.size for pair in pairs for block in pair.get_matching_blocks())
    return 100 * (1 - equal / sum(max(len(pair.a), len(pair.b)) for pair in pairs))


def gpu(data: Path) -> None:
    levels, voices = shows(data), data / "enroll"
    files = [file for group in levels.values() for file in group]
    samples = np.concatenate([load_mono(file) for file in files])
    seconds, rows, results = len(samples) / 16000, [], {}
    with tempfile.TemporaryDirectory() as folder:
        with wave.open(joined := f"{folder}/joined.wav", "wb") as wav:
            wav.setparams((1, 2, 16000, 0, "NONE", ""))
            wav.writeframes((np.clip(samples, -1, 1) * 32767).astype("<i2"))
        for device in ("cuda", "cpu"):
            pipeline = earmark.Pipeline(device=device)
            first, _ = timed(pipeline.transcribe, files[-1], voices=voices)
            each, results[device] = timed(list, (pipeline.transcribe(file, voices=voices) for file in files))
            whole, _ = timed(pipeline.transcribe, joined, voices=voices)
            turns, _ = timed(pipeline.diarize, joined, voices=voices)
            run = command("transcribe", *files, "--voices", voices, "--device", device, "-o", f"{folder}/{device}")
            rows.append([device, first, *(f"{seconds / spent:.0f}x" for spent in (whole, turns, each, run.seconds))])
            print(rows[-1], file=sys.stderr)
    header = ["", "first show, with loading, s", "all as one WAV", "the same, turns alone", "one by one", "folder run"]
    table(f"A named transcript of {seconds / 60:.0f} minutes", header, rows)
    at = {level: [files.index(file) for file in group] for level, group in levels.items()}
    differences = [differing(*([results[d][n] for n in numbers] for d in results)) for numbers in at.values()]
    table("Words that differ between the two, %", list(levels), [differences])


if __name__ == "__main__":
    gpu(Path(sys.argv[1]))
