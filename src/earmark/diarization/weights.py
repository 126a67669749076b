"""The fitted weights behind every decision of diarization. `training/fit_turns.py` writes them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from earmark.arrays import Floats
from earmark.models.cache import BUNDLED

PATH = BUNDLED / "turn-weights.json"
Cues = Mapping[str, Floats]
"""Named measures that bear on one decision. Their arrays broadcast to one shape."""


@dataclass(frozen=True)
class Decision:
    """Weighs cues into log odds."""

    weights: Mapping[str, float]

    def __call__(self, cues: Cues) -> Floats:
        return np.asarray(sum(self.weights[name] * values for name, values in cues.items()), np.float32)


@dataclass(frozen=True)
class Decisions:
    same_person: Decision  # that two clusters are one person
    new_person: Decision  # that a cluster is nobody who has a larger one
    speaker: Decision  # that a piece is a given speaker's
    second_speaker: Decision  # that a given speaker is the other voice in an overlap, rather than nobody
    spoken: Decision  # that a piece is speech, by its sound and its neighbours'
    spoken_by_voice: Decision  # the same, once it is known whose voice it is


@cache
def decisions_for(voice_model: str | None) -> Decisions:
    """A voice model that has never been fitted gets the weights of CAM++."""
    fitted = json.loads(PATH.read_text())
    return Decisions(**{name: Decision(each) for name, each in fitted.get(voice_model, fitted["campplus"]).items()})
