"""Hears the speakers of a saved result again, without decoding the rest of its recording."""

from collections.abc import Hashable, Sequence
from pathlib import Path

import numpy as np

from earmark.arrays import Floats
from earmark.audio.source import Source
from earmark.embedding.base import Voiceprint
from earmark.engine import Engine
from earmark.identification.voiceprints import SPEAKER_EXCERPTS, Voiceprinter, excerpts_of
from earmark.timeline import Turn, channel_of, solos

MOST_REMEMBERED = 50_000  # voiceprints, of about 1.5 kB each


class SavedSpeakers:
    """Remembers the voiceprints that it has made, so that naming an archive again decodes nothing."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._prints: dict[Hashable, Voiceprint | None] = {}

    def prints(self, source: Source, turns: Sequence[Turn], ids: Sequence[str]) -> dict[str, Voiceprint | None]:
        """Returns each speaker's voiceprint, or None if they are hardly heard alone."""
        status = Path(source.name).stat() if source.name and Path(source.name).is_file() else None
        audio = (source.name, status and (status.st_ino, status.st_size, status.st_ctime_ns), source.selection)
        of_turns = hash(tuple(turns))
        keys = {id: (audio, of_turns, id) for id in ids}
        remembered = self._prints if status else {}
        if new := [id for id in ids if keys[id] not in remembered]:
            speech = saved_speech(source, turns, new, SPEAKER_EXCERPTS)
            prints = Voiceprinter(self._engine).of_each(speech.values())
            remembered.update(zip([keys[id] for id in speech], prints, strict=True))
        if len(self._prints) > MOST_REMEMBERED:
            self._prints = {}
        return {id: remembered[keys[id]] for id in ids}


def saved_speech(source: Source, turns: Sequence[Turn], ids: Sequence[str], most: int) -> dict[str, list[Floats]]:
    """Returns up to `most` excerpts of each speaker, from where they are heard alone."""
    if source.selection.channels == "separate":
        passes = [(channel_of(id), [id], [turn for turn in turns if turn.speaker == id]) for id in ids]
    else:
        passes = [(None, list(ids), list(turns))]  # type: ignore[list-item]
    found = {}
    for channel, wanted, own in passes:
        alone = solos(own)
        chosen = {id: excerpts_of(alone.get(id, []), most) for id in wanted}
        spans = [span for excerpts in chosen.values() for excerpt in excerpts for span in excerpt]
        audio = source.excerpts(sorted(spans, key=lambda span: span.start), channel)
        for id, excerpts in chosen.items():
            parts = ([audio[span] for span in excerpt if span in audio] for excerpt in excerpts)
            found[id] = [np.concatenate(each) for each in parts if each]
    return found
