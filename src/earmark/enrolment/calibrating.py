"""Makes trials from a folder of voices, and fits a model's matching to them."""

from pathlib import Path

import numpy as np

from earmark.arrays import Indices
from earmark.audio.samples import RATE
from earmark.embedding.base import Voiceprint, pooled
from earmark.errors import VoicesError
from earmark.identification.naming import speech_in
from earmark.identification.voiceprints import Voiceprinter
from earmark.pipeline.pipeline import Pipeline
from earmark.progress import tracked
from earmark.voices.calibration import Calibration, Trials, fit, shares
from earmark.voices.folder import read_folder
from earmark.voices.matching import Rows

FEWEST_PEOPLE, FOLDS = 5, 5
MOST_PEOPLE, MOST_CLIPS = 300, 6  # more would change the weights little
LENGTHS = (1, 2, 3, 5)  # seconds of a trial, besides the whole clip


def calibrate(pipeline: Pipeline, folder: Path) -> tuple[tuple[float, ...], Calibration]:
    """Each clip is tried, whole and in parts, against everyone's other clips."""
    people = [clips[:MOST_CLIPS] for clips in read_folder(folder).values() if len(clips) > 1][:MOST_PEOPLE]
    if len(people) < FEWEST_PEOPLE:
        raise VoicesError(
            f"calibration needs {FEWEST_PEOPLE} people with two clips or more, and {folder} has {len(people)}"
        )
    voiceprinter = Voiceprinter(pipeline.engine, for_enrolment=True)

    def hear(clip: Path) -> list[Voiceprint]:
        speech = speech_in(pipeline.engine, clip)
        starts = np.linspace(0, 1, len(LENGTHS))
        parts = [
            speech[round(s * max(len(speech) - n * RATE, 0)) :][: n * RATE]
            for s, n in zip(starts, LENGTHS, strict=True)
        ]
        return [voiceprinter.of_sample(speech), *map(voiceprinter.of_excerpt, parts)]

    by_person = pipeline.engine.workers.map(lambda clips: [hear(clip) for clip in clips], people)
    heard = list(tracked(by_person, len(people), "Hearing voices"))
    traits = voiceprinter.model.traits
    trials, owners = _trials(heard, traits.stranger_cosine)
    held_out = np.zeros(trials.same.shape)
    for fold in (owners % FOLDS == number for number in range(FOLDS)):
        weights = fit([Trials(trials.features[~fold], trials.same[~fold])], traits.match_weights)
        held_out[fold] = trials.features[fold] @ weights
    outcome = Calibration(len(people), len(owners) // 2, *shares(held_out, trials.same))
    return fit([trials], traits.match_weights), outcome


def _trials(heard: list[list[list[Voiceprint]]], stranger_cosine: float) -> tuple[Trials, Indices]:
    """Takes voiceprints by person, clip and part, the whole clip first. Returns the trials, and whose each one is.

    Every part is tried twice: with its person's other clips enrolled in place of someone else, and as a stranger.
    """
    everyone = [[pooled([clip[0] for clip in clips])] for clips in heard]
    features, same, owners = [], [], []
    for person, clips in enumerate(heard):
        others = everyone[person + 1 :] + everyone[:person]
        for clip in clips:
            rest = [pooled([other[0] for other in clips if other is not clip])]
            for is_known, rows in ((True, Rows.of([rest, *others[1:]])), (False, Rows.of(others))):
                features += [rows.features(part, stranger_cosine) for part in clip]
                same += [(np.arange(len(others)) == 0) & is_known] * len(clip)
                owners += [person] * len(clip)
    return Trials(np.array(features), np.array(same)), np.array(owners)
