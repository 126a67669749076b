"""All that is known of a recording's pieces once the networks have run. Every decision is made from this alone."""

from dataclasses import dataclass

import numpy as np

from earmark.arrays import Flags, Floats
from earmark.diarization.pieces import Links
from earmark.timeline import Span

SHORT_PAUSE = 0.3  # seconds


@dataclass(frozen=True)
class Observations:
    """The pieces are in order of time. Each array is [pieces], and `vectors` is [pieces, dimensions]."""

    start: Floats
    duration: Floats
    overlap: Floats  # this and the next two are the probabilities of a `Piece`
    speech: Floats
    silero: Floats
    level: Floats  # dB
    clarity: Floats  # 1 for clean speech, toward 0 under loud music or noise
    music: Floats  # dB of speech over music
    sustain: Floats  # how far notes are held
    narrow: Floats  # 1 for a telephone's band, 0 for a full one
    stem_share: Floats  # this and the next two describe the separated voice, and are 0 unless it is suspect
    stem_silero: Floats
    stem_sustain: Floats
    embedded: Floats  # seconds behind each vector; 0 when there is no voice model
    vectors: Floats
    links: Links

    @property
    def evidence(self) -> Floats:
        """The seconds of clean speech that would tell as much."""
        return self.embedded * self.clarity

    @property
    def overlapped(self) -> Flags:
        return self.overlap >= 0.5

    def spans(self) -> list[Span]:
        return [Span(start, start + length) for start, length in np.column_stack([self.start, self.duration]).tolist()]

    def link_kinds(self) -> Floats:
        """Returns [3, links]: how far each link is of one voice, of two, and of one that runs on without a pause."""
        earlier, later = np.sort(self.links.pairs, axis=1).T
        pause = self.start[later] - self.start[earlier] - self.duration[earlier]
        close, same = np.exp(-pause / SHORT_PAUSE) * (later == earlier + 1), self.links.same
        return np.stack([same, 1 - same, same * close])

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, chosen: Flags) -> "Observations":
        arrays = {name: values[chosen] for name, values in vars(self).items() if name != "links"}
        return Observations(**arrays, links=self.links.among(chosen))
