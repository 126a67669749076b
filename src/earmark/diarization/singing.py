"""Tells speech from singing and instruments, which both networks can take for speech."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark.arrays import Flags, Floats, Indices
from earmark.audio.spectrum import hann, spectra
from earmark.diarization.assignment import voice_cues
from earmark.diarization.clustering import NOBODY
from earmark.diarization.observations import Observations
from earmark.diarization.weights import Cues

NEARBY, TALK = 2.5, 20.0  # seconds either side, for the sound around a piece and for the level of the talk
TALKER = 0.1  # from -1 for sung to 1 for spoken: a voice that sounds above this on the whole is someone who talks
FITS_TALKER = 0.2  # the cosine from which a piece may be that person's
LOUD_MUSIC, MUSIC_IF_HELD = -4.0, 3.0  # dB of speech over music under which a piece may be sung, and if it holds notes
FLEETING, HELD = 0.12, 0.18  # of `sustain`
UNHEARD, HEARD = 0.35, 0.7  # Silero's probabilities
FRAME, HOP = 1024, 512  # samples
HARMONICS = slice(10, 200)  # bins: from 150 Hz to 3 kHz, where harmonics are resolved
SMOOTHING = 11  # bins; what is left after subtracting this mean is the harmonics' pattern
LAG = 5  # frames, 160 ms: about a syllable


def sustain(samples: Floats) -> float:
    """Measures how much of the harmonics is still there a syllable later: 0.1 for speech, 0.3 or more for notes."""
    if len(samples) < FRAME + 2 * LAG * HOP:
        return 0.0
    roots = np.sqrt(np.abs(spectra(sliding_window_view(samples, FRAME)[::HOP], hann(FRAME))[:, HARMONICS]))
    totals, edge = np.cumulative_sum(roots, axis=1, include_initial=True), SMOOTHING // 2
    pattern = roots[:, edge:-edge] - (totals[:, SMOOTHING:] - totals[:, :-SMOOTHING]) / SMOOTHING
    return float((pattern[LAG:] * pattern[:-LAG]).sum() / (np.square(pattern).sum() + 1e-12))


def is_suspect(over_music: float, notes: float, silero: float) -> bool:
    """Decides whether a piece is worth separating, from its dB over the music, its sustain and Silero's probability."""
    if notes < FLEETING and silero > HEARD:
        return False
    return over_music < (MUSIC_IF_HELD if notes > HELD else LOUD_MUSIC)


def sound_cues(pieces: Observations) -> Cues:
    """Returns the cues [pieces] from how each piece and those next to it sound."""
    ones, over_music = np.ones(len(pieces), np.float32), np.tanh(pieces.music / 15)
    seconds, sure = _total_nearby(pieces, ones, NEARBY), np.square(pieces.silero * (1 + over_music)) + 1e-6
    talk_level = _total_nearby(pieces, sure * pieces.level, TALK) / _total_nearby(pieces, sure, TALK)
    under_talk = (pieces.level - talk_level) / 10
    around = {
        "no held notes in the stem": -pieces.stem_sustain,
        "over the music": over_music,
        "kept by the separator": np.sqrt(pieces.stem_share.clip(0, 0.1) * 10),
    }
    return {
        "bias": ones,
        "segmentation": pieces.speech.clip(0, 0.9),
        "not under the talk": under_talk.clip(-1, 0) * (1 - over_music),
        "not faint and doubted": under_talk.clip(-2, 0) * (1 - pieces.silero.clip(0, 0.3) / 0.3),
        "not suspect": (pieces.stem_share == 0).astype(np.float32),
        "Silero, on the stem": pieces.stem_silero,
        **{f"{name}, nearby": _total_nearby(pieces, values, NEARBY) / seconds for name, values in around.items()},
    }


def speaker_cues(pieces: Observations, by_sound: Floats, clusters: Indices) -> Cues:
    """Returns the cues [pieces] from whose voice each piece is. `by_sound` are the log odds from `sound_cues`."""
    members, doubt = clusters != NOBODY, np.tanh(by_sound / 4)
    cosine = voice_cues(pieces, clusters)["cosine"]
    voices = np.where(members, clusters, cosine.argmax(axis=1))

    def total(values: Floats) -> Floats:
        return np.bincount(clusters[members], (values * pieces.duration)[members]).astype(np.float32)

    seconds, spoken = total(np.ones_like(doubt)), total(np.square(doubt.clip(0)))
    talks = np.minimum(total(doubt - pieces.stem_sustain), total(pieces.silero - UNHEARD)) / seconds
    known = spoken / (spoken + 5) * (talks > TALKER)
    return {
        "bias": np.ones(len(pieces), np.float32),
        "sound": by_sound,
        "length": np.sqrt(pieces.duration),
        "the voice's sound": talks[voices],
        "fit to a known speaker": (cosine * known).max(axis=1),
        "no fit to a singer": -(cosine * (1 - total(doubt) / seconds) / 2).max(axis=1),
    }


def has_a_talker(pieces: Observations, cues: Cues) -> Flags:
    """A line of a song can sound spoken. So under loud music a piece must be in, or fit, a voice that talks."""
    talks = (cues["the voice's sound"] > TALKER) | (cues["fit to a known speaker"] > FITS_TALKER)
    return np.where((pieces.stem_share > 0) | (pieces.music < MUSIC_IF_HELD), talks, True)


def _total_nearby(pieces: Observations, values: Floats, reach: float) -> Floats:
    """Sums value times duration over the pieces whose middles lie within `reach` seconds of each piece's."""
    middle = pieces.start + pieces.duration / 2
    before, after = middle.searchsorted([middle - reach, middle + reach])
    totals = np.cumulative_sum(values * pieces.duration, dtype=float, include_initial=True)
    return np.asarray(totals[after] - totals[before], np.float32)
