"""Counts the changes of speaker at which a word goes to the neighbour, or is lost."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path

import jiwer
from harness import table
from joined import Sentence, joined, sentences, units

import earmark

GAPS = (0.0, 0.3)  # seconds
EDGE = 2  # words


def exchanges(data: Path, count: int) -> Iterator[tuple[list[Sentence], float]]:
    """In each, two people take turns with six sentences, and no one is in two."""
    people = (list(own) for _, own in groupby(sentences(data)["en"], lambda sentence: sentence.speaker))
    people = [own for own in people if len(own) == 6]
    for number in range(count):
        pair = zip(people[2 * number], people[2 * number + 1], strict=True)
        yield [sentence for both in pair for sentence in both], GAPS[number % 2]


def faults(said: list[Sentence], segments) -> Iterator[str]:
    """Gives a verdict on each change. A sentence's speaker is the one who got most of its words."""
    truth = [(number, word) for number, sentence in enumerate(said) for word in units(sentence.text, "en")]
    heard = [(segment.speaker, word) for segment in segments for word in units(segment.text, "en")]
    given: list[list[str | None]] = [[] for _ in said]  # a speaker for each true word; "" if it is misheard
    for chunk in jiwer.process_words(*(" ".join(word for _, word in each) for each in (truth, heard))).alignments[0]:
        for step in range(chunk.ref_end_idx - chunk.ref_start_idx):
            speaker = {"delete": None, "substitute": ""}.get(chunk.type, ...)
            speaker = heard[chunk.hyp_start_idx + step][0] if speaker is ... else speaker
            given[truth[chunk.ref_start_idx + step][0]].append(speaker)
    for before, after in pairwise(given):
        first, second = (max(own, key=Counter(filter(None, own)).__getitem__) for own in (before, after))
        if not first or not second or first == second:
            yield "unnoticed"
        elif second in before[-EDGE:] or first in after[:EDGE]:
            yield "moved"
        else:
            yield "lost" if None in (before[-1], after[0]) else "right"


def boundaries(data: Path, peers: bool, count: int = 12) -> None:
    pipeline, verdicts = earmark.Pipeline(), {gap: Counter() for gap in GAPS}
    for said, gap in exchanges(data, count):
        audio, _ = joined(said, [0.5, *[gap] * (len(said) - 1)])
        verdicts[gap].update(faults(said, pipeline.transcribe(audio, sample_rate=16000).segments))
    kinds = ["right", "moved", "lost", "unnoticed"]
    rows = [[gap, *(counts[kind] for kind in kinds)] for gap, counts in verdicts.items()]
    table("Changes of speaker", ["gap, s", *kinds], rows)
