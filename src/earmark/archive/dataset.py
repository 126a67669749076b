"""Cuts single-speaker clips with their text, as a folder that Hugging Face's audio folder loader reads."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby, pairwise
from pathlib import Path

from earmark.archive.originals import original_audio
from earmark.archive.saved import OnError, Results, for_each, result_files
from earmark.arrays import Floats, runs
from earmark.audio.samples import RATE
from earmark.audio.source import Source, opened
from earmark.engine import Engine, Setup
from earmark.errors import OptionError, ResultError
from earmark.files import PathLike, write_atomically
from earmark.pipeline.analysis import Analysis
from earmark.pipeline.request import selection_of
from earmark.pipeline.speech_exports import write_mono
from earmark.progress import Progress, reporting
from earmark.results.content import utf8
from earmark.results.result import Result
from earmark.results.subtitles import spaced_words
from earmark.timeline import (
    Segment,
    Span,
    Word,
    channel_of,
    clipped,
    ends_sentence,
    merged,
    spans_by_speaker,
    total_duration,
    without,
)
from earmark.vad.finder import SpeechFinder
from earmark.vad.silero import SileroVad
from earmark.voices.names import name_key
from earmark.workers import usable_cores

METADATA = "metadata.jsonl"
QUIET, SHORTEST_PAUSE = 0.25, 0.12  # Silero's probability, and seconds; a stop consonant is shorter
PADDING = 0.15  # seconds of the pause that stay with a clip
LONGEST_PAUSE = 1.5  # seconds within a clip
CLEARANCE = 0.1  # seconds between a clip's speech and anyone else's turn
WORDLESS = 0.8  # seconds; longer speech without a word would leave the text incomplete
CHUNK = 512 / RATE


@dataclass(frozen=True)
class Clip:
    """A line of the metadata. No field is ever null, which the loader could not give a type."""

    file_name: str
    text: str
    speaker: str  # the name, or else an id that no other episode has
    language: str
    source: str
    start: float
    end: float
    duration: float


@dataclass(frozen=True, slots=True)
class _Phrase(Span):
    """From pause to pause, with some of each."""

    speaker: str | None  # None if it cannot be used
    text: str


def clips(
    results: Results,
    output: PathLike,
    *,
    min_seconds: float = 2.0,
    max_seconds: float = 15.0,
    speaker: str | None = None,
    keep_overlap: bool = False,
    keep_music: bool = False,
    audio: PathLike | None = None,
    trust_audio: bool = False,
    threads: int | None = None,
    on_error: OnError = None,
    progress: Progress | None = None,
) -> list[Clip]:
    """Other recordings' clips that are in the folder already stay; those of these recordings are replaced."""
    if not 0 <= min_seconds < max_seconds:
        raise OptionError(
            f"the shortest clip must be 0 s or more and under the longest, not {min_seconds} and {max_seconds}"
        )
    folder, finder = Path(output), SpeechFinder("silero", SileroVad(), {})
    files, earlier = result_files(results), _earlier_clips(folder)

    def cut(path: Path) -> tuple[str, list[Clip]]:
        result, made = Result.load(path), []
        if result.segments is None or result.turns is None:
            raise ResultError("it needs both words and speakers; make it with `earmark transcribe`")
        with opened(original_audio(result, path, audio, force=trust_audio), selection_of(result)) as source:
            # File names are only digits and a to f: the loader makes splits of those with test or dev in them.
            episode = (source.sha256() or "")[:12] + str(source.selection.track or "")
            apart = source.selection.channels == "separate"
            for channel, own in (
                [(channel_of(s.id), _only(result, s.id)) for s in result.speakers or ()] if apart else [(None, result)]
            ):
                music = () if keep_music else _music(own, source, channel)
                phrases = _phrases(own, finder.find(source.mono(channel)).scores, music, keep_overlap)
                chosen = [
                    each for each in _packed(phrases, min_seconds, max_seconds) if _is(speaker, own, each.speaker)
                ]
                for span, parts in groupby(source.parts(chosen), lambda part: part[0]):
                    assert isinstance(span, _Phrase) and span.speaker
                    name = f"{episode}/{round(span.start * 1000):09}{'' if channel is None else f'-{channel + 1}'}.wav"
                    write_mono(folder / name, (block for _, block in parts), channel)
                    who = own.speaker(span.speaker).name or f"{episode}-{span.speaker}"
                    times = (round(time, 3) for time in (span.start, span.end, span.duration))
                    source_name = Path(result.source or "").name.encode(errors="replace").decode()
                    made.append(Clip(name, span.text.strip(), who, result.language or "", source_name, *times))
        return episode, made

    made: dict[str, list[Clip]] = {}
    try:
        with reporting(progress):
            made.update(for_each(files, cut, on_error, threads or usable_cores()))
    finally:
        fresh = [clip for each in made.values() for clip in each]
        if made:
            kept = [clip for clip in earlier if Path(clip.file_name).parent.name not in made]
            lines = (json.dumps(asdict(clip), ensure_ascii=False) + "\n" for clip in kept + fresh)
            write_atomically(folder / METADATA, utf8("".join(lines)))
            for name in {clip.file_name for clip in earlier} - {clip.file_name for clip in kept + fresh}:
                (folder / name).unlink(missing_ok=True)
    return fresh


def _earlier_clips(folder: Path) -> list[Clip]:
    try:
        found = [Clip(**json.loads(line)) for line in (folder / METADATA).read_bytes().splitlines() if line.strip()]
        if all(re.fullmatch(r"[0-9a-f]+/[0-9-]+\.wav", clip.file_name) for clip in found):
            return found
    except FileNotFoundError:
        return []
    except (ValueError, TypeError):
        pass
    raise ResultError(f"{folder / METADATA} is not earmark's; choose another folder")


def _is(wanted: str | None, result: Result, speaker: str | None) -> bool:
    return wanted is None or name_key(wanted) == name_key(result.label(speaker))


def _only(result: Result, speaker: str) -> Result:
    turns, segments = (
        tuple(each for each in own or () if each.speaker == speaker) for own in (result.turns, result.segments)
    )
    return replace(result, turns=turns, segments=segments)  # type: ignore[arg-type]


def _music(result: Result, source: Source, channel: int | None) -> Sequence[Span]:
    if result.music is not None:
        return result.music
    with Analysis(Engine(Setup()), source, channel) as heard:  # the result does not say
        return heard.music_spans()


def _phrases(result: Result, silero: Floats, music: Sequence[Span], keep_overlap: bool) -> Iterator[_Phrase]:
    """Whisper's word times are rough, so a cut needs a pause that is in the audio, and between words too."""
    spoken = sorted(
        ((word, s.speaker) for s in result.segments or () for word in _spaced(s)), key=lambda pair: pair[0].start
    )
    words = merged(word for word, _ in spoken)
    pauses = [Span(first * CHUNK, last * CHUNK) for first, last in runs(silero < QUIET)]
    whole = Span(0, len(silero) * CHUNK)
    inner = [p for p in pauses if p.duration >= SHORTEST_PAUSE and not _inside_a_word(p, spoken)]
    edges = merged([Span(0, 0), *inner, Span(whole.end, whole.end)])
    middles = [(edge.start + edge.end) / 2 for edge in edges]
    by_phrase: dict[int, list[tuple[Word, str | None]]] = {}
    for word, speaker in spoken:
        by_phrase.setdefault(bisect_right(middles, (word.start + word.end) / 2) - 1, []).append((word, speaker))
    turns = spans_by_speaker(result.turns or ())
    for number, (before, after) in enumerate(pairwise(edges)):
        speech, own = Span(before.end, after.start), by_phrase.get(number, [])
        padded = Span(max(speech.start - PADDING, middles[number]), min(speech.end + PADDING, middles[number + 1]))
        speakers = {speaker for _, speaker in own}
        near = Span(speech.start - CLEARANCE, speech.end + CLEARANCE)
        crowded = any(clipped(spans, near) for id, spans in turns.items() if id not in speakers)
        incomplete = any(gap.duration > WORDLESS for gap in without([speech], words))
        usable = len(speakers) == 1 and (keep_overlap or not crowded) and not incomplete
        usable = usable and not total_duration(clipped(music, padded))
        yield _Phrase(padded.start, padded.end, speakers.pop() if usable else None, "".join(w.text for w, _ in own))


def _spaced(segment: Segment) -> list[Word]:
    words = spaced_words(segment)
    return [replace(words[0], text=f" {words[0].text.lstrip()}"), *words[1:]] if words else []


def _inside_a_word(pause: Span, spoken: Sequence[tuple[Word, str | None]]) -> bool:
    word = spoken[max(bisect_right(spoken, pause.start, key=lambda pair: pair[0].start) - 1, 0)][0] if spoken else pause
    return min(pause.start - word.start, word.end - pause.end) > 0.05


def _packed(phrases: Iterator[_Phrase], shortest: float, longest: float) -> Iterator[_Phrase]:
    """Joins one speaker's phrases, and ends a clip with a sentence where it can."""
    for speaker, same in groupby(phrases, lambda phrase: phrase.speaker):
        waiting, first = list(same) if speaker else [], 0
        while first < len(waiting):
            last = first
            fitting = []
            while last < len(waiting) and waiting[last].end - waiting[first].start <= longest:
                if waiting[last].end - waiting[first].start >= shortest:
                    fitting.append(last)
                last += 1
                if last < len(waiting) and waiting[last].start - waiting[last - 1].end > LONGEST_PAUSE:
                    break
            end = max(fitting, key=lambda n: (ends_sentence(waiting[n].text), n), default=None)
            if end is not None:
                text = "".join(phrase.text for phrase in waiting[first : end + 1])
                yield _Phrase(waiting[first].start, waiting[end].end, speaker, text)
            first = (first if end is None else end) + 1
