"""Listens to each piece: first for the measures that say how far to trust it, and then for its embedding."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from earmark.arrays import Floats, Indices, levelled
from earmark.audio.samples import RATE
from earmark.diarization.base import Conversation
from earmark.diarization.observations import Observations
from earmark.diarization.pieces import Links, Piece
from earmark.diarization.singing import is_suspect, sustain
from earmark.embedding.base import VoiceModel, dynamic_range, narrowness
from earmark.progress import tracked
from earmark.separation.base import voice_at
from earmark.separation.builtin import BuiltinSeparator
from earmark.timeline import Span
from earmark.vad.silero import SileroVad
from earmark.workers import Workers

# Excerpts have one of a few lengths in seconds, so that they go through a network in batches of a few shapes.
LENGTHS = np.array([0.5, 0.75, 1.0, 1.5, 2.0, 3.0])
ROUNDED_DOWN = 0.78  # an excerpt is cut to as little as this share to fit a length, and else repeated to fill one
BATCH_SECONDS = {"cpu": 9.0, "cuda": 192.0}  # of audio in each call of the voice model
MEASURED_AT_ONCE = 16  # pieces
CONTEXT = 0.5  # seconds either side of a piece in which to look for pauses
CLEAR_RANGE = 20.0  # dB between loud and quiet moments, from which on the background does no harm
SEPARATED = 1.5  # seconds of a piece that may be sung


class Listener:
    def __init__(self, silero: SileroVad, device: str) -> None:
        self._silero, self._separator, self._batch_seconds = silero, BuiltinSeparator(), BATCH_SECONDS[device]

    def measured(self, heard: Conversation, pieces: Sequence[Piece], links: Links, workers: Workers) -> Observations:
        """Takes the measures from the mix, since a stem sounds clear even where music has marked the voice."""
        music = heard.music()

        def measure(piece: Piece) -> tuple[float, ...]:
            samples, over_music = heard.mix.read_spans([piece]), music.level([piece])
            around = heard.mix.read_spans([Span(max(piece.start - CONTEXT, 0), piece.end + CONTEXT)])
            clarity = min(max(dynamic_range(around) / CLEAR_RANGE, 0.05), 1) ** 2
            notes = sustain(samples)
            sound = 10 * np.log10(samples.var() + 1e-14), clarity, over_music, notes, narrowness(samples)
            stem = self._stem_measures(around) if is_suspect(over_music, notes, piece.silero) else (0, 0, 0)
            return piece.start, piece.duration, piece.overlap, piece.speech, piece.silero, *sound, *stem

        groups = (pieces[first : first + MEASURED_AT_ONCE] for first in range(0, len(pieces), MEASURED_AT_ONCE))
        rows = [row for rows in workers.map(lambda group: list(map(measure, group)), groups) for row in rows]
        names = list(Observations.__dataclass_fields__)[:-3]
        measures = dict(zip(names, np.array(rows, np.float32).reshape(-1, len(names)).T.copy(), strict=True))
        nothing = np.zeros(len(pieces), np.float32)
        return Observations(**measures, embedded=nothing, vectors=nothing[:, None], links=links)

    def embedded(self, heard: Conversation, pieces: Observations, model: VoiceModel, workers: Workers) -> Observations:
        """Embeds the middle of each piece. A masked piece is heard for longer than a clear one."""
        wanted = np.minimum(pieces.duration, model.traits.listen / np.sqrt(pieces.clarity))
        lengths = LENGTHS[LENGTHS[:-1].searchsorted(ROUNDED_DOWN * wanted)]
        seconds = np.minimum(pieces.duration, lengths)
        starts = pieces.start + (pieces.duration - seconds) / 2

        def embed(batch: Indices) -> Floats:
            length, spans = lengths[batch[0]], map(Span, starts[batch], starts[batch] + seconds[batch])
            excerpts = np.stack([np.resize(heard.voice_in(span), round(length * RATE)) for span in spans])
            return model.embed_pieces(excerpts, round(self._batch_seconds / length))

        batches: list[Indices] = []
        for length in LENGTHS:
            own, size = np.flatnonzero(lengths == length), round(self._batch_seconds / length)
            batches += [own[first : first + size] for first in range(0, len(own), size)]
        if not batches:
            return pieces
        found = np.concatenate(list(tracked(workers.map(embed, batches), len(batches), "Telling voices apart")))
        vectors = np.zeros((len(pieces), found.shape[1]), np.float32)
        vectors[np.concatenate(batches)] = found
        return replace(pieces, embedded=seconds.astype(np.float32), vectors=vectors)

    def _stem_measures(self, samples: Floats) -> tuple[float, float, float]:
        """The separator has learnt speech alone, so it keeps little of a singer and nothing of an instrument."""
        margin = max(len(samples) - round(SEPARATED * RATE), 0) // 2
        mix = levelled(samples[margin : len(samples) - margin], -20)
        stem = voice_at(self._separator, mix[None], RATE)[0]
        share = float(stem.var() / (mix.var() + 1e-12))
        return share, float(self._silero.probabilities(stem).mean()), sustain(stem)
