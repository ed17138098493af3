"""Puts the parts together: corrects each forecast, and learns from it an hour later."""

from collections import deque
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.variables import HORIZON_STEPS
from greenhouse_edge.forecast.bands import Bands
from greenhouse_edge.forecast.learning.analogues import Analogues
from greenhouse_edge.forecast.learning.intervals import Intervals, LearnersSigns
from greenhouse_edge.forecast.learning.live_score import SLACK, LiveScore
from greenhouse_edge.forecast.learning.mixer import Mixer
from greenhouse_edge.forecast.learning.outputs import BY_HORIZON, ENDS, OUTPUTS, OUTWARDS
from greenhouse_edge.forecast.learning.perceptron import Perceptron
from greenhouse_edge.forecast.learning.replay_buffer import ReplayBuffer
from greenhouse_edge.forecast.learning.ridge import Ridge
from greenhouse_edge.forecast.learning.rounding import Rounding
from greenhouse_edge.forecast.learning.situation import ForecastSituation, LastDay, likeness

# The mixer's weights until it has learned better. The three corrections are of one error, so they add up to about 1.
PRIOR_WEIGHTS = {"network": 0.95, "ridge": 0.25, "perceptron": 0.35, "analogues": 0.55}
PLAN_WEIGHT = 0.5  # at first, the forecast goes half-way to what the plan expects
FEWEST_KNOWN_OUTPUTS = OUTPUTS // 2  # as many as a history with a row every 10 minutes has


class Corrector(Protocol):
    """Estimates the network's error in a situation, in widths of its interval, from its errors in earlier ones."""

    def correction(self, situation: ForecastSituation, buffer: ReplayBuffer) -> Array: ...

    def learn(self, buffer: ReplayBuffer) -> None: ...


@dataclass(frozen=True)
class _Issued:
    """A forecast that waits for its outcome."""

    situation: ForecastSituation
    parts: Array
    """[output, part]: what was mixed."""
    to_the_plan: Array | None
    """[output, 1]: from that mix to what the plan expected."""
    unfaded: Array
    """The mix, before trust was applied."""
    published: Bands


class Learner:
    """Turns the network's forecast into the published one."""

    def __init__(self, state_size: int) -> None:
        weights = likeness(state_size)
        inputs = len(weights)
        self._buffer = ReplayBuffer(inputs)
        self._perceptron = Perceptron(inputs)
        self._analogues = Analogues(weights)
        self._correctors: dict[str, Corrector] = {
            "ridge": Ridge(inputs),
            "perceptron": self._perceptron,
            "analogues": self._analogues,
        }
        self._mixer = Mixer([PRIOR_WEIGHTS[part] for part in ("network", *self._correctors)])
        self._plan_mixer = Mixer([PLAN_WEIGHT])
        self._last_day = LastDay()
        self._intervals = Intervals()
        self._rounding = Rounding()
        self._waiting: deque[_Issued] = deque()
        self._mark = 0
        self.score = LiveScore()
        self.without_the_plan = np.zeros(BY_HORIZON)
        """The changes of the last forecast, before it was told of the plan."""

    def measure(self, mark: int, levels: Array) -> None:
        """Only measured samples come here, so a bridged or doubted one is never taken for the truth."""
        self._mark = mark
        self._last_day.measure(mark, levels)
        self._intervals.measure(mark, levels)
        self._rounding.measure(levels)

    def forget_waiting(self) -> None:
        """After a break, what follows is not the outcome of what went before."""
        self._waiting.clear()

    def forecast(self, rows: Array, change: Array, state: Array, planned: Array | None = None) -> Bands:
        """Changes in °C and %, from the window, the network's outputs, and the changes that the plan expects."""
        situation = self._last_day.describe(rows, change, state)
        corrections = np.array([part.correction(situation, self._buffer) for part in self._correctors.values()])
        parts = np.vstack([situation.change, corrections * situation.width]).T
        unfaded = self._mixer.mix(parts)
        to_the_plan = None
        if planned is not None:
            self.without_the_plan = (unfaded * situation.scale).reshape(BY_HORIZON)
            to_the_plan = (planned.ravel() / situation.scale - unfaded)[:, None]
            unfaded = unfaded + self._plan_mixer.mix(to_the_plan)
        faded = (unfaded.reshape(BY_HORIZON) * self.score.trust).ravel()

        signs = LearnersSigns(
            corrections=parts[:, -len(corrections) :],
            stretch=self._perceptron.stretch,
            analogue_widths=self._analogues.widths,
            strangeness=self._analogues.strangeness,
        )
        ends = self._intervals.ends(situation, faded, signs)
        low, high = (ends * situation.scale).reshape(ENDS, *BY_HORIZON)
        median = self._as_the_sensors_count(faded, situation)
        published = Bands(median, low=np.minimum(low, median), high=np.maximum(high, median))
        self._waiting.append(_Issued(situation, parts, to_the_plan, unfaded, published))
        return published

    def learn(self) -> None:
        """From each forecast whose hour is over."""
        while self._waiting and self._waiting[0].situation.mark + HORIZON_STEPS <= self._mark:
            self._learn_from(self._waiting.popleft())

    def _learn_from(self, issued: _Issued) -> None:
        situation = issued.situation
        changes = self._last_day.outcome(situation.mark)
        known = ~np.isnan(changes)
        if known.sum() < FEWEST_KNOWN_OUTPUTS:
            return
        self.score.add(
            outcome=changes.reshape(BY_HORIZON),
            unfaded=self._as_the_sensors_count(issued.unfaded, situation),
            published=issued.published,
            scale=situation.scale.reshape(BY_HORIZON),
        )
        ends = np.array([issued.published.low, issued.published.high]).reshape(ENDS, OUTPUTS)
        self._intervals.learn(escaped=OUTWARDS * (changes - ends) > SLACK, known=known)

        # Where nothing was measured, our own forecast stands in: no error, so no lesson.
        outcome = np.where(known, changes / situation.scale, issued.unfaded)
        if issued.to_the_plan is not None:
            self._plan_mixer.learn(issued.to_the_plan, outcome - self._mixer.mix(issued.parts))
        self._mixer.learn(issued.parts, outcome)
        self._buffer.add(situation, outcome, issued.unfaded)
        for corrector in self._correctors.values():
            corrector.learn(self._buffer)

    def _as_the_sensors_count(self, outputs: Array, situation: ForecastSituation) -> Array:
        """[horizon, target] in °C and %, on the sensors' own steps."""
        return self._rounding.snap((outputs * situation.scale).reshape(BY_HORIZON))
