"""One PID loop. A positive error (too hot, too humid) raises the output."""

import math
from dataclasses import dataclass

from greenhouse_edge.messages import Terms

LONGEST_STEP_SECONDS = 300.0  # a gap in the readings must not count as a long error
SLOPE_MEMORY_SECONDS = 180.0


def clamp(value: float, low: float = 0.0, high: float = 1.0) -> float:
    return min(max(value, low), high)


@dataclass
class Pid:
    band: float
    """The error that alone gives full output."""
    integral_minutes: float
    derivative_minutes: float
    integral: float = 0.0
    _slope: float = 0.0
    _measured: float | None = None

    def lose_track(self) -> None:
        """The next measurement does not follow on from the last, so there is no slope between them."""
        self._measured = None

    def update(
        self,
        measured: float,
        target: float,
        seconds: float,
        feed_forward: float = 0.0,
        ceiling: float = 1.0,
        frozen: bool = False,
    ) -> tuple[float, Terms]:
        """The output from 0 to `ceiling`, and its parts. `seconds` have passed since the last update."""
        if not all(map(math.isfinite, (measured, target, seconds, feed_forward, ceiling))):
            raise ValueError("a PID input is not a finite number")
        if self._measured is None or seconds > 2 * LONGEST_STEP_SECONDS:
            self._slope = 0.0
        elif seconds > 0:  # on the measurement, so that a new target gives no kick
            self._slope += (measured - self._measured - self._slope * seconds) / (seconds + SLOPE_MEMORY_SECONDS)
        self._measured = measured
        p = (measured - target) / self.band
        d = self._slope * 60 * self.derivative_minutes / self.band
        growth = p * clamp(seconds, 0, LONGEST_STEP_SECONDS) / (60 * self.integral_minutes)
        # Anti-windup: the integral grows only while the output has room, and never leaves the output's range.
        room = max(ceiling - (p + self.integral + d), 0)
        self.integral = clamp(self.integral + min(growth, room) * (not frozen), 0, ceiling)
        terms = Terms(p=round(p, 3), i=round(self.integral, 3), d=round(d, 3), feed_forward=round(feed_forward, 3))
        return clamp(p + self.integral + d + feed_forward, 0, ceiling), terms
