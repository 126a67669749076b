"""Picks the speech that stands for a speaker, a clip or a sample, and names speakers from it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from earmark.arrays import Floats
from earmark.audio.recording import Recording
from earmark.audio.source import Selection, Source
from earmark.embedding.base import Voiceprint
from earmark.engine import Engine
from earmark.errors import AudioError, VoicesError
from earmark.identification.voiceprints import CLIP_EXCERPTS, EXCERPT, SPEAKER_EXCERPTS, Voiceprinter, excerpts_of
from earmark.timeline import Span, Speaker, Turn, merged, solos, total_duration
from earmark.vad.finder import Speech
from earmark.voices.matching import Profiles, named
from earmark.voices.names import name_key

PAUSE_IN_SAMPLE = 0.3  # seconds
SILENT = 1e-4  # RMS


def speech_in(engine: Engine, clip: Path) -> Floats:
    """Returns the speech of a clip in a voices folder."""
    try:
        with Source(clip, Selection()) as source, Recording(source.mono()) as recording:
            speech = engine.speech_finder().find(recording.blocks())
            if excerpts := excerpts_of(merged(speech.spans, gap=PAUSE_IN_SAMPLE), CLIP_EXCERPTS):
                return recording.read_spans(span for excerpt in excerpts for span in excerpt)
            raise AudioError("it holds too little speech")
    except AudioError as error:
        raise VoicesError(f"cannot learn a voice from {clip}: {error}") from error


def clip_print(engine: Engine, recording: Recording, speech: Speech) -> Voiceprint | None:
    """Takes a recording as one voice.

    A short clip is heard whole, as is one in which Silero finds little, such as song or speech under music.
    """
    spans = merged(speech.spans, gap=PAUSE_IN_SAMPLE)
    voiceprinter, found = Voiceprinter(engine), total_duration(spans)
    sparse = found < min(recording.duration / 2, EXCERPT)
    if sparse or recording.duration <= EXCERPT:
        voice = voiceprinter.of_each([audible_excerpts(recording)])[0]
        if not (sparse and voice and found >= 1 and voice.clarity > 0.9):  # unless the rest is plain silence
            return voice
    return voiceprinter.of_each([[recording.read_spans(each) for each in excerpts_of(spans, CLIP_EXCERPTS)]])[0]


def named_speakers(
    engine: Engine, recording: Recording, turns: Sequence[Turn], profiles: Profiles | None
) -> list[Speaker]:
    if not (profiles and profiles.names):
        return [Speaker(id) for id in solos(turns)]
    chosen = {id: excerpts_of(spans, SPEAKER_EXCERPTS) for id, spans in solos(turns).items()}
    prints = Voiceprinter(engine).of_each([*map(recording.read_spans, own)] for own in chosen.values())
    return [named(id, voice, profiles) for id, voice in zip(chosen, prints, strict=True)]


def audible_excerpts(recording: Recording) -> list[Floats]:
    """Returns excerpts from all over a clip, whether or not a detector takes them for speech."""
    excerpts = map(recording.read_spans, excerpts_of([Span(0, recording.duration)], CLIP_EXCERPTS))
    return [each for each in excerpts if each.std() > SILENT]


def corrected(speaker: Speaker, profiles: Profiles | None) -> Speaker:
    """A person's correction stands, but follows a rename or a merge in the library."""
    if profiles is None or speaker.name is None:
        return speaker
    number = profiles.by_id.get(speaker.person or "")
    if number is None and speaker.person is None:
        key = name_key(speaker.name)
        number = next((n for n, name in enumerate(profiles.names) if name_key(name) == key), None)
    return speaker if number is None else replace(speaker, name=profiles.names[number], person=profiles.ids[number])
