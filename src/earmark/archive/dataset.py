"""Cuts single-speaker clips with their text, as a folder that Hugging Face's audio folder loader reads."""

import difflib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import msgspec

from earmark.archive.clip_index import LOCK, Clip, ClipIndex
from earmark.archive.originals import original_audio
from earmark.archive.phrases import Phrase, packed, phrases_of
from earmark.archive.saved import OnError, Results, for_each, result_files
from earmark.audio.source import Source, opened
from earmark.engine import Engine, Setup
from earmark.errors import OptionError, ResultError
from earmark.files import PathLike, locked
from earmark.pipeline.analysis import Analysis
from earmark.pipeline.request import selection_of
from earmark.pipeline.speech_exports import write_mono
from earmark.progress import Progress, reporting
from earmark.results.content import Content, Provenance
from earmark.results.edits import REDACTED, Redact
from earmark.results.history import History
from earmark.timeline import Span, channel_of, merged
from earmark.voices.names import name_key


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
    """Replaces the earlier clips of these recordings, or of this speaker in them. People's edits to rows stay."""
    if not 0 <= min_seconds < max_seconds:
        raise OptionError(
            f"the shortest clip must be 0 s or more and under the longest, not {min_seconds} and {max_seconds}"
        )
    folder, files, engine = Path(output), result_files(results), Engine(Setup(threads=threads))
    choice = _Choice(min_seconds, max_seconds, speaker, keep_overlap, keep_music)
    labels: set[str] = set()
    rivals = _rivals_among(files)

    def cut(path: Path) -> tuple[str, list[Clip], list[Span]]:
        history = History.load(path)
        result, redacted = history.view, _redacted_in(history)
        if result.segments is None or result.turns is None:
            raise ResultError("it needs both words and speakers; make it with `earmark transcribe`")
        if result.options.get("translate"):
            raise ResultError("its text is a translation, and not what is heard; transcribe it without --translate")
        if other := next((each for each in rivals.get(path, ()) if _contradicts(result, each)), None):
            raise ResultError(f"{other} is another transcript of the same recording; give only one of the two")
        labels.update(result.label(each.id) for each in result.speakers or ())
        with opened(original_audio(result, path, audio, force=trust_audio), selection_of(result)) as source:
            # File names are only digits and a to f: the loader makes splits of those with test or dev in them.
            episode = (source.sha256() or "")[:12] + str(source.selection.track or "")
            made = []
            for channel, own in _channels_of(result):
                chosen = {
                    p: _described(p, own, episode, channel)
                    for p in choice.among(own, redacted, engine, source, channel)
                }
                wanted = [phrase for phrase, clip in chosen.items() if index.has_room_for(clip, redacted)]
                for span, parts in groupby(source.parts(wanted), lambda part: part[0]):
                    assert isinstance(span, Phrase)
                    write_mono(folder / chosen[span].file_name, (block for _, block in parts), channel)
                    made.append(chosen[span])
        return episode, made, redacted

    with reporting(progress), locked(folder / LOCK):
        index = ClipIndex(folder)
        done: list[tuple[str, list[Clip], list[Span]]] = []
        try:
            done += for_each(files, cut, on_error, engine.workers.threads)
        finally:
            for episode, made, redacted in done:
                index.replace(episode, made, redacted, choice.wants)
            if done:
                index.save()
    if speaker and labels and not any(map(choice.wants, labels)):
        alike = difflib.get_close_matches(speaker, labels, 1, 0.5)
        raise OptionError(
            f"nobody in these results is called {speaker}" + "".join(f"; did you mean {a}?" for a in alike)
        )
    return [clip for _, made, _ in done for clip in made]


@dataclass(frozen=True)
class _Choice:
    min_seconds: float
    max_seconds: float
    speaker: str | None
    keep_overlap: bool
    keep_music: bool

    def wants(self, label: str) -> bool:
        """Tells whether clips of a speaker are asked for.

        The label is a name, a speaker's id, or that id after its episode's.
        """
        keys = name_key(label), name_key(re.sub(r"^[0-9a-f]{12,}-", "", label))
        return self.speaker is None or name_key(self.speaker) in keys

    def among(
        self, result: Content, redacted: list[Span], engine: Engine, source: Source, channel: int | None
    ) -> list[Phrase]:
        if not any(self.wants(result.label(each.speaker)) for each in result.segments or ()):
            return []
        music = () if self.keep_music else result.music
        if music is None:  # the result does not say
            with Analysis(engine, source, channel) as heard:
                music = tuple(heard.music_spans())
        silero = engine.speech_finder().find(source.mono(channel)).scores
        phrases = phrases_of(result, silero, merged([*music, *redacted]), self.keep_overlap)
        return [p for p in packed(phrases, self.min_seconds, self.max_seconds) if self.wants(result.label(p.speaker))]


class _Origin(msgspec.Struct):
    audio: Provenance | None = None


def _rivals_among(files: Sequence[Path]) -> dict[Path, list[Path]]:
    """Returns, for each result, the others of the same recording. Their clips would have the same names."""
    same: dict[tuple[str, int | None], list[Path]] = {}
    for path in files:
        with suppress(OSError, msgspec.MsgspecError, RecursionError):  # loading it will say what is wrong
            if audio := msgspec.json.decode(path.read_bytes(), type=_Origin).audio:
                same.setdefault((audio.sha256, audio.track), []).append(path)
    return {path: [each for each in paths if each != path] for paths in same.values() for path in paths}


def _contradicts(result: Content, path: Path) -> bool:
    """Tells whether the result at `path` has other words for any of the same time."""
    other = History.load(path).view
    return other.segments not in (None, result.segments) and other.covered.shared_with(result.covered) > 0


def _redacted_in(history: History) -> list[Span]:
    marks = [word for segment in history.view.segments or () for word in segment.words if REDACTED in word.text]
    return merged([*marks, *(edit.span for edit in history.edits if isinstance(edit, Redact))])


def _channels_of(result: Content) -> list[tuple[int | None, Content]]:
    """Returns the downmix with the whole result, or each separate channel with its speaker's part."""

    def of(id: str) -> Content:
        turns = tuple(each for each in result.turns or () if each.speaker == id)
        return replace(result, turns=turns, segments=tuple(s for s in result.segments or () if s.speaker == id))

    apart = result.audio and result.audio.channels == "separate"
    return [(channel_of(each.id), of(each.id)) for each in result.speakers or ()] if apart else [(None, result)]


def _described(phrase: Phrase, result: Content, episode: str, channel: int | None) -> Clip:
    assert phrase.speaker
    name = f"{episode}/{round(phrase.start * 1000):09}{'' if channel is None else f'-{channel + 1}'}.wav"
    who = result.speaker(phrase.speaker).name or f"{episode}-{phrase.speaker}"
    times = (round(time, 3) for time in (phrase.start, phrase.end, phrase.duration))
    source = Path(result.source or "").name.encode(errors="replace").decode()
    language = max(result.segments or (), key=phrase.shared_with).language or result.language or ""
    return Clip(name, phrase.text.strip(), who, language, source, *times)
