"""The steps of diarization, in order."""

from dataclasses import replace

import numpy as np

from earmark.arrays import Flags, Floats, Indices, unit
from earmark.audio.samples import RATE
from earmark.diarization.base import Conversation
from earmark.diarization.clustering import MASKED_BELOW, Observations, SpeakerCount, find_voices, sums_by
from earmark.diarization.pieces import Piece, cut_pieces
from earmark.diarization.segmentation import Activity, Segmentation
from earmark.diarization.segmentation import prepare as prepare
from earmark.diarization.singing import spoken, sustain
from earmark.diarization.turns import follow, make_turns
from earmark.embedding.base import VoiceModel, Voiceprint, clarity_of
from earmark.progress import tracked
from earmark.timeline import Span, Turn
from earmark.workers import Workers

SHORTEST_EMBEDDED, SHORTEST_CLUSTERED = 0.3, 0.8  # seconds
DOUBTFUL = 0.4  # a short piece under music that is less speechlike than this is suspect, like singing
SUSTAIN_WEIGHT = 1.5  # how much held notes count against being speech


class SegmentingDiarizer:
    """Cuts speech into pieces with pyannote's segmentation, and clusters the pieces' embeddings."""

    def __init__(self, device: str = "cpu") -> None:
        self._segmentation = Segmentation(device)

    def turns(
        self, heard: Conversation, model: VoiceModel, workers: Workers, *, count: SpeakerCount, keep_singing: bool
    ) -> list[Turn]:
        activity = self._segmentation.activity(heard.speech, workers)
        return diarize(heard, activity, model, workers, count=count, keep_singing=keep_singing)


def diarize(
    conversation: Conversation,
    activity: Activity,
    model: VoiceModel,
    workers: Workers,
    *,
    count: SpeakerCount,
    keep_singing: bool,
) -> list[Turn]:
    """How far to trust a piece is judged from the mix, since a stem sounds clear even where music has marked it."""
    recording = conversation.mix
    pieces, overlaps = cut_pieces(activity, conversation.silero())

    def embed(piece: Piece) -> tuple[Piece, Voiceprint | None]:
        if piece.duration < SHORTEST_EMBEDDED:
            return piece, None
        clarity = clarity_of(model, recording, [piece])
        notes = sustain(recording.read_spans([piece])) if clarity < MASKED_BELOW else 0.0
        piece = replace(piece, speechlike=piece.speechlike - SUSTAIN_WEIGHT * notes)
        margin = max(piece.duration - model.traits.listen / clarity**0.5, 0) / 2
        middle = Span(piece.start + margin, piece.end - margin)
        samples = conversation.voice_in(middle)
        vector = model.embed_pieces(np.resize(samples, (1, max(len(samples), RATE // 2))), 1)[0]
        return piece, Voiceprint(vector, len(samples) / RATE, clarity)

    heard = list(tracked(workers.map(embed, pieces), len(pieces), "Telling voices apart"))
    pieces, prints = [piece for piece, _ in heard], [each for _, each in heard]
    if not any(prints):  # nothing is long enough to tell voices apart, but a clear "yes" is still someone's
        sure = [(piece, 0) for piece in pieces if piece.speechlike >= DOUBTFUL]
        return _numbered(make_turns(sure, np.ones(0, np.float32), [], recording.duration))
    seen = _observe(pieces, prints)
    long_enough = seen.embedded >= SHORTEST_CLUSTERED
    clustered = long_enough if long_enough.sum() >= count.least else seen.embedded > 0
    suspect = (seen.speechlike < DOUBTFUL) & (seen.clarity < MASKED_BELOW) & (not keep_singing)
    voices, suspect[clustered] = find_voices(seen[clustered], model.traits.same_voice, count, keep_singing=keep_singing)
    if not len(voices):
        return []
    labels, fit = _assign(pieces, seen, voices, suspect, count.least)
    kept = spoken(pieces, suspect, fit, seen.clarity >= MASKED_BELOW)
    solos = [(pieces[index], int(labels[index])) for index in np.flatnonzero(kept)]
    return _numbered(make_turns(solos, seen.clarity[kept], overlaps, recording.duration))


def _numbered(turns: list[tuple[Span, int]]) -> list[Turn]:
    ids = {label: f"S{number}" for number, label in enumerate(dict.fromkeys(label for _, label in turns), 1)}
    return [Turn(span.start, span.end, ids[label]) for span, label in turns]


def _observe(pieces: list[Piece], prints: list[Voiceprint | None]) -> Observations:
    nothing = Voiceprint(np.zeros_like(next(each for each in prints if each).vector), 0.0, 0.0)
    filled = [each or nothing for each in prints]
    rows = [(p.seconds, p.clarity, s.speechlike, s.start, s.duration) for p, s in zip(filled, pieces, strict=True)]
    embedded, clarity, speechlike, start, duration = np.array(rows, np.float32).T
    changes = np.cumsum([piece.after_change for piece in pieces])
    return Observations(
        np.array([each.vector for each in filled]), embedded, clarity, speechlike, start, duration, changes
    )


def _assign(
    pieces: list[Piece], seen: Observations, voices: Floats, suspect: Flags, least: int
) -> tuple[Indices, Floats]:
    """Each piece's voice, and its cosine to that voice."""
    for _ in range(2):
        cosines = np.einsum("pd,vd->pv", seen.vectors, voices)
        scores = cosines * np.sqrt(seen.embedded)[:, None]
        free = seen.embedded > 0
        for voice in range(min(len(voices), least) if least > 1 else 0):  # each that was asked for keeps a piece
            own = np.where(free, cosines[:, voice], -np.inf).argmax()
            scores[own, voice] += 10
            free[own], cosines[own, voice] = False, 1
        labels = follow(scores, pieces)
        fit = cosines[np.arange(len(labels)), labels]
        labels = np.unique(labels, return_inverse=True)[1]
        voices = unit(sums_by(labels, seen.vectors, seen.evidence * np.where(suspect, np.float32(0.01), 1)))
    return labels, fit
