"""Tells singing from speech over music, which both networks find hard."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark.arrays import Flags, Floats, runs
from earmark.audio.spectrum import spectra
from earmark.diarization.pieces import Piece

FRAME, HOP = 1024, 512  # samples
BINS = slice(10, 200)  # 150 Hz to 3 kHz, where harmonics are resolved
SMOOTHING = 11  # bins; what is left after subtracting this mean is the harmonics' pattern
LAG = 5  # frames, 160 ms: about a syllable
POOR_FIT, GOOD_FIT = 0.3, 0.45  # cosines to a speaker; a singer reaches the first by chance, but not the second
WORDLESS = -0.5  # speech is hardly ever less speechlike than this, however loud the music
BRIDGE, TALK_PAUSE = 6.0, 1.0  # seconds
_WINDOW = np.hanning(FRAME).astype(np.float32)


def sustain(samples: Floats) -> float:
    """How much of the harmonics is still there a syllable later: about 0.1 for speech, and 0.3 or more for notes."""
    if len(samples) < FRAME + 2 * LAG * HOP:
        return 0.0
    roots = np.sqrt(np.abs(spectra(sliding_window_view(samples, FRAME)[::HOP], _WINDOW)[:, BINS]))
    around = sliding_window_view(roots, SMOOTHING, axis=1)
    pattern = around[:, :, SMOOTHING // 2] - around.mean(axis=2)
    return float((pattern[LAG:] * pattern[:-LAG]).sum() / (np.square(pattern).sum() + 1e-12))


def spoken(pieces: Sequence[Piece], suspect: Flags, fit: Floats, clear: Flags) -> Flags:
    """Which pieces are someone's speech, given which sound like music and how well each fits its speaker."""
    # Music alone fits, a little, anyone who speaks over that same music.
    kept = ~suspect | (fit >= np.array([GOOD_FIT if piece.speechlike < WORDLESS else POOR_FIT for piece in pieces]))
    for first, last in runs(~kept):  # what is doubted for a moment amid talk is talk under loud music
        if first > 0 and last < len(pieces):
            before, after = pieces[first - 1].end, pieces[last].start
            adjoins = max(pieces[first].start - before, after - pieces[last - 1].end) < TALK_PAUSE
            wordless = all(piece.speechlike < WORDLESS for piece in pieces[first:last] if piece.duration > TALK_PAUSE)
            brief = after - before < (2 * TALK_PAUSE if wordless else BRIDGE)
            kept[first:last] = adjoins and brief
    sure = (fit >= GOOD_FIT) | (~suspect & (clear | (fit >= POOR_FIT)))
    chosen = np.flatnonzero(kept)
    pauses = np.array([pieces[after].start - pieces[before].end for before, after in pairwise(chosen.tolist())])
    for stretch in np.split(chosen, np.flatnonzero(pauses >= TALK_PAUSE) + 1):
        kept[stretch] = sure[stretch].any()  # a scrap on its own, with nothing sure in it, is part of the music
    return kept
