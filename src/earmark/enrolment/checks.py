"""Checks what makes a good sample: enough speech, one voice, like its owner's others and unlike anyone else's."""

from collections.abc import Sequence

import numpy as np

from earmark.arrays import Floats
from earmark.audio.samples import RATE, scaled
from earmark.audio.source import Source
from earmark.diarization.base import SpeakerCount
from earmark.embedding.base import Voiceprint
from earmark.engine import Engine
from earmark.errors import EnrolmentError, VoicesError
from earmark.identification.naming import PAUSE_IN_SAMPLE, audible_excerpts
from earmark.identification.song import may_be_a_voice
from earmark.identification.voiceprints import CLIP_EXCERPTS, excerpts_of
from earmark.pipeline.analysis import Analysis
from earmark.timeline import clipped, merged, solos, total_duration
from earmark.voices.matching import SAME_PERSON, Profiles, enough, kinds_of, likeness
from earmark.voices.names import name_key

LEAST_SECONDS = 1.5
SECOND_VOICE = 1.0  # seconds
SOMEONE_ELSE = 0.99  # a probability


def speech_of_one(engine: Engine, source: Source, *, sung: bool, force: bool) -> list[Floats]:
    """Returns excerpts of a clip's speech. With `force`, they are those of its main voice."""
    with Analysis(engine, source) as heard:
        recording, speech = heard.recording, merged(heard.speech().spans, gap=PAUSE_IN_SAMPLE)
        if sung:  # no detector here can be trusted to find singing
            return audible_excerpts(recording)
        voices = sorted(solos(heard.turns(SpeakerCount(), keep_singing=False)).values(), key=total_duration)
        if len(voices) > 1 and total_duration(voices[-2]) >= SECOND_VOICE and not force:
            second = max(voices[-1][0].start, voices[-2][0].start) + source.selection.start
            raise EnrolmentError(f"it holds two voices; the second comes in at {second:.1f} s")
        own = [part for span in voices[-1] for part in clipped(speech, span)] if voices else []
        return [recording.read_spans(each) for each in excerpts_of(own, CLIP_EXCERPTS)]


def as_sample(excerpts: Sequence[Floats], *, sung: bool, force: bool) -> Floats:
    """Joins the excerpts, and rounds them to 16 bits as the library keeps them."""
    seconds = sum(map(len, excerpts)) / RATE
    if not seconds:
        raise VoicesError("it holds too little speech; if it is singing, enrol it as sung")
    if seconds < LEAST_SECONDS and not force:
        raise EnrolmentError(f"it holds too little speech: {seconds:.1f} s, where {LEAST_SECONDS} s are needed")
    audio = np.concatenate(excerpts)
    if sung and not force and not may_be_a_voice(audio):
        raise EnrolmentError("it holds a tone or a steady noise, and no voice")
    return scaled(np.round(audio * (30000 / max(np.abs(audio).max(), 1e-9))).astype(np.int16))


def check_likeness(names: Sequence[str], voice: Voiceprint, own: Sequence[Voiceprint], others: Profiles) -> None:
    """`own` are the other samples of the person who is first in `names`. Nobody in `names` is a rival."""
    like_own = likeness(voice, kinds_of(own), others.scoring).max() if own else -np.inf
    rivals = [n for n, each in enumerate(others.names) if name_key(each) not in map(name_key, names)]
    if rivals:
        ratios = others.log_ratios(voice)[rivals]
        if ratios.max() > max(like_own, enough(len(rivals), SOMEONE_ELSE)):
            raise EnrolmentError(f"it sounds like {others.names[rivals[ratios.argmax()]]}, who is enrolled already")
    if own and like_own < SAME_PERSON:
        raise EnrolmentError(f"it sounds unlike the other samples of {names[0]}")
