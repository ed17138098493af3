"""Samples in, forecasts out. `run`, `replay`, `backtest` and the demo all go through here."""

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.sun import Position
from greenhouse_edge.climate.variables import TARGETS, Values
from greenhouse_edge.forecast.learning.learner import Learner
from greenhouse_edge.forecast.model import Model
from greenhouse_edge.forecast.prediction import Prediction, forecast_rows, uninformed
from greenhouse_edge.forecast.window import Window
from greenhouse_edge.messages import Quality

FADED_BELOW_TRUST = 0.5  # below it, the forecast is nearer to "no change" than to what the model said


class Forecaster:
    """The window, the network and the learner of one house."""

    def __init__(self, model: Model, position: Position | None = None) -> None:
        self.model = model
        self.window = Window(position)
        self.learner = Learner(model.state_size)

    def observe(self, time: int, values: Values, planned: Array | None = None) -> Prediction:
        """Take the sample of a 5-minute mark. Call `learner.learn` once the forecast is out, or the next call will.

        `planned` are the changes [horizon, target] that the plan expects, if one is being followed.
        """
        self.learner.learn()
        window = self.window
        if not window.add(time, values):
            return uninformed(time, {})
        if window.steps == 1:
            self.learner.forget_waiting()
        now = window.targets
        self.learner.measure(window.mark, now)
        if window.ready and (prediction := self._predict(time, planned)):
            return prediction
        return uninformed(time, dict(zip(TARGETS, now, strict=True)), window.steps, window.bridged_steps)

    def _predict(self, time: int, planned: Array | None) -> Prediction | None:
        """None if the network gives something that is not a number."""
        window = self.window
        (change,), (state,) = self.model.run(window.rows[None])  # a batch of one
        if not np.isfinite(change.sum() + state.sum()):
            return None
        rows = forecast_rows(window.targets, self.learner.forecast(window.rows, change, state, planned))
        trust = self.learner.score.trust.round(2).tolist()
        return Prediction(time, self._quality(min(trust)), window.steps, window.bridged_steps, rows, trust)

    def _quality(self, trust: float) -> Quality:
        if trust < FADED_BELOW_TRUST:
            return "faded"
        return "bridged" if self.window.bridged_steps else "ok"
