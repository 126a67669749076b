"""Places decoded audio on the player's clock, through late starts, gaps and restarts."""

from collections.abc import Callable

TOLERANCE = 0.05  # seconds; timestamps are rounded, and jitter
RESTART = 1.0  # seconds; a longer step back starts a new clock, as in joined files
SILENCE_ALLOWANCE = 3600.0  # seconds by which filled gaps may outlast the audio itself


class Clock:
    def __init__(self, origin: float, warn: Callable[[str], None]) -> None:
        self.position = 0.0  # where the next sample goes
        self._origin = origin
        self._allowance = SILENCE_ALLOWANCE
        self._warn = warn
        self._drift = 0.0  # by which timestamps are ahead, within the tolerance

    def place(self, timestamp: float | None, duration: float) -> float:
        """Advances over a stretch of audio, and returns the seconds of silence that go before it."""
        gap = 0.0 if timestamp is None else timestamp - self._origin - self.position
        if gap > self._allowance:
            self._warn(f"its timestamps jump by {gap:.0f} s at {self.position:.1f} s; the jump was closed")
        if gap > self._allowance or gap < -RESTART:
            self._origin += gap
            gap = 0.0
        self._drift, gap = (gap, 0.0) if gap < TOLERANCE else (0.0, gap)
        self._allowance += duration - gap
        self.position += gap + duration
        return gap

    def skip_to(self, timestamp: float) -> float:
        """Advances over audio that was not decoded, and returns its length."""
        skipped = max(timestamp - self._origin - self._drift - self.position, 0)
        self._allowance += skipped
        self.position += skipped
        return skipped
