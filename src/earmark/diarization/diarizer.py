"""The steps of diarization, in order."""

from collections.abc import Callable

import numpy as np

from earmark.arrays import Flags, Indices
from earmark.diarization.assignment import Assignment, assign, with_unheard_partner
from earmark.diarization.base import Conversation, Diarization, SpeakerCount
from earmark.diarization.clustering import NOBODY, cluster, people_among, with_count
from earmark.diarization.listening import Listener
from earmark.diarization.observations import Observations
from earmark.diarization.pieces import cut_pieces
from earmark.diarization.segmentation import Segmentation
from earmark.diarization.segmentation import prepare as prepare
from earmark.diarization.singing import has_a_talker, sound_cues, speaker_cues
from earmark.diarization.turns import make_turns
from earmark.diarization.weights import Decisions, decisions_for
from earmark.embedding.base import VoiceModel
from earmark.timeline import Turn
from earmark.vad.silero import SileroVad
from earmark.workers import Workers

SHORTEST_CLUSTERED = 0.8  # seconds
SURELY_SPOKEN = 1.0  # log odds by sound, from which on it is not worth running the voice model to be sure


class SegmentingDiarizer:
    """Cuts speech into pieces with pyannote's segmentation, and clusters the pieces' embeddings."""

    def __init__(self, device: str = "cpu") -> None:
        silero = SileroVad()
        self._segmentation, self._listener = Segmentation(silero, device), Listener(silero, device)

    def turns(
        self, heard: Conversation, model: VoiceModel, workers: Workers, *, count: SpeakerCount, keep_singing: bool
    ) -> Diarization:
        pieces = self.observe(heard, model, workers)
        return diarize(pieces, heard.mix.duration, decisions_for(model.name), count, keep_singing=keep_singing)

    def speech(
        self, heard: Conversation, model: Callable[[], VoiceModel], workers: Workers, *, keep_singing: bool
    ) -> Diarization:
        pieces = self._measured(heard, workers)
        decisions = decisions_for(None)
        if not keep_singing and (pieces.stem_share[decisions.spoken(sound_cues(pieces)) < SURELY_SPOKEN] > 0).any():
            pieces, decisions = self._listener.embedded(heard, pieces, model(), workers), decisions_for(model().name)
        spoken = np.full(len(pieces), True) if keep_singing else spoken_in(pieces, decisions)
        turns = make_turns([(span, [0]) for span in pieces[spoken].spans()], heard.mix.duration)
        return Diarization(turns, pieces[~spoken].spans())

    def observe(self, heard: Conversation, model: VoiceModel, workers: Workers) -> Observations:
        """Runs the networks. All that follows is arithmetic on what this returns."""
        return self._listener.embedded(heard, self._measured(heard, workers), model, workers)

    def _measured(self, heard: Conversation, workers: Workers) -> Observations:
        activity = self._segmentation.activity(heard.speech, workers)
        return self._listener.measured(heard, *cut_pieces(activity, heard.silero()), workers)


def diarize(
    pieces: Observations, duration: float, decisions: Decisions, count: SpeakerCount, *, keep_singing: bool
) -> Diarization:
    """Finds the voices, leaves out what is sung, and then finds the speakers in what is left."""
    spoken = np.full(len(pieces), True) if keep_singing else spoken_in(pieces, decisions)
    singing, pieces = pieces[~spoken].spans(), pieces[spoken]
    if not len(pieces):
        return Diarization([], singing)
    found = assign(pieces, people_in(pieces, decisions, count), decisions)
    if count.most != 1:
        found = with_unheard_partner(pieces, found)
    return Diarization(turns_of(pieces, found, duration), singing)


def turns_of(pieces: Observations, found: Assignment, duration: float) -> list[Turn]:
    speakers = (
        [a] if b == NOBODY else [a, b] for a, b in zip(found.first.tolist(), found.second.tolist(), strict=True)
    )
    return make_turns(list(zip(pieces.spans(), speakers, strict=True)), duration)


def spoken_in(pieces: Observations, decisions: Decisions) -> Flags:
    """Decides which pieces are speech: by their sound, and by their voice too if they have been embedded."""
    by_sound = decisions.spoken(sound_cues(pieces))
    if not pieces.embedded.any():
        return by_sound > 0
    cues = speaker_cues(pieces, by_sound, voices_in(pieces, decisions))
    return (decisions.spoken_by_voice(cues) > 0) & has_a_talker(pieces, cues)


def voices_in(pieces: Observations, decisions: Decisions) -> Indices:
    """Returns each piece's cluster from 0, however small it is, and NOBODY for the pieces that are not clustered."""
    chosen, voices = telling(pieces), np.full(len(pieces), NOBODY)
    voices[chosen] = cluster(pieces[chosen], decisions.same_person).labels
    return voices


def telling(pieces: Observations, least: int = 1) -> Flags:
    """Chooses the pieces to cluster: those of one voice that are long enough, unless there are too few of them."""
    chosen = (pieces.embedded >= SHORTEST_CLUSTERED) & ~pieces.overlapped
    return chosen if chosen.sum() >= least else pieces.embedded > 0


def people_in(pieces: Observations, decisions: Decisions, count: SpeakerCount) -> Indices:
    """Returns the person, from 0, of each piece that clustering is sure of, and NOBODY for the others."""
    chosen, people = telling(pieces, count.least), np.full(len(pieces), NOBODY)
    people[chosen] = people_among(cluster(pieces[chosen], decisions.same_person), decisions)
    members = people != NOBODY if people.max() + 1 >= count.least else chosen
    people[members] = with_count(pieces[members], people[members].clip(0), count)
    return people
