"""Makes trials from a folder of voices, and fits a model's matching to them."""

from pathlib import Path

import numpy as np

from earmark.audio.samples import RATE
from earmark.embedding.base import Voiceprint, pooled
from earmark.errors import VoicesError
from earmark.identification.naming import speech_in
from earmark.identification.voiceprints import Voiceprinter
from earmark.pipeline.pipeline import Pipeline
from earmark.progress import tracked
from earmark.voices.calibration import Calibration, fit, shares
from earmark.voices.folder import read_folder
from earmark.voices.matching import as_rows, conditions_of, match_features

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
    vectors, conditions = as_rows([pooled([clip[0] for clip in clips]) for clips in heard])
    rows, owners = [], []
    for person, clips in enumerate(heard):
        for clip in clips:
            rest = pooled([other[0] for other in clips if other is not clip])
            these, theirs = vectors.copy(), conditions.copy()
            these[person], theirs[:, person] = rest.vector, conditions_of(rest)
            rows += [match_features(trial, these, theirs) for trial in clip]
            owners += [person] * len(clip)
    features, same = np.array(rows), np.array(owners)[:, None] == np.arange(len(people))
    start, fold, held_out = voiceprinter.model.traits.match_weights, np.array(owners) % FOLDS, np.zeros(same.shape)
    for number in range(FOLDS):
        held_out[fold == number] = features[fold == number] @ fit(features[fold != number], same[fold != number], start)
    # Every trial counts twice: as it is, and as a stranger's, with its own person taken out.
    ratios, truth = np.vstack([held_out, np.where(same, -np.inf, held_out)]), np.vstack([same, np.zeros_like(same)])
    return fit(features, same, start), Calibration(len(people), len(rows), *shares(ratios, truth))
