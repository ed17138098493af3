"""What the learners are told about the present: the network's view, and what only this site can teach."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from greenhouse_edge.climate.air import Number
from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.variables import HORIZON_STEPS, STEPS_PER_DAY, TARGETS
from greenhouse_edge.forecast.features.channels import DAILY
from greenhouse_edge.forecast.features.definitions import (
    CENTRE,
    FEATURES,
    GROWTH,
    LARGEST_INPUT,
    SPAN,
    TARGET_UNITS,
    feature_columns,
)
from greenhouse_edge.forecast.learning.outputs import ENDS, OUTPUTS

KEY_STEPS = np.array([1, 3, 6, HORIZON_STEPS])  # the horizons at which the network's forecasts and errors are told
EARLIER_STEPS = 3  # how many steps before the newest have their changes told
DAILY_HARMONICS = 6  # waves of 24 hours down to 4
HOUR_PEAK = 2.5  # only two of the 24 hourly inputs are above zero at a time, so each is made larger
NARROWEST_WIDTH = 0.01  # widths are divided by

# Waves over a level let a learner find a thermostat's thresholds. Radians for each unit of the feature.
WAVE_RATES = {
    "level:t_in": (1.4, 0.7, 0.33),
    "level:h_in": (0.5, 0.25, 0.11),
    "level:vent": (4, 9),
    "level:curtain": (5,),
    "excess:t_out": (4, 2),
}

_WAVE_COLUMNS = np.array([FEATURES.index(name) for name, rates in WAVE_RATES.items() for _ in rates])
_WAVE_RATES = np.concatenate(list(WAVE_RATES.values()))
_CHANGE_COLUMNS = np.array(feature_columns("change", DAILY))
_UNIT_COLUMNS = np.array(TARGET_UNITS)
_KEY_HORIZONS = KEY_STEPS - 1
_EACH_KEY_STEP = np.arange(len(KEY_STEPS))
_AHEAD = np.arange(1, HORIZON_STEPS + 1)
_RING_STEPS = STEPS_PER_DAY + 1


def _time_of_day_inputs() -> Array:
    """[step of the day, input]: smooth waves, a peak around each hour, and a constant."""
    steps = np.arange(STEPS_PER_DAY)[:, None]
    phases = 2 * np.pi * steps / STEPS_PER_DAY * np.arange(1, DAILY_HARMONICS + 1)
    hours = steps / (STEPS_PER_DAY / 24)
    hours_away = np.abs((hours - np.arange(24) + 12) % 24 - 12)  # from each whole hour, the short way round
    peaks = HOUR_PEAK * (1 - hours_away).clip(0)
    return np.hstack([np.sin(phases), np.cos(phases), peaks, np.ones((STEPS_PER_DAY, 1))])


_TIME_OF_DAY = _time_of_day_inputs()


class LearnerInputs(NamedTuple):
    """The groups of the learners' inputs, in their order."""

    features: Number
    network_forecast: Number
    sines: Number
    cosines: Number
    earlier_changes: Number
    errors_just_now: Number
    errors_yesterday: Number
    time_of_day: Number
    state: Number


def likeness(state_size: int) -> Array:
    """How much each input counts when situations are compared, for a network with a last layer of this size.

    What the house is doing tells more than when it does it.
    """
    key_outputs = len(KEY_STEPS) * len(TARGETS)
    weights = LearnerInputs(
        features=[_feature_likeness(name) for name in FEATURES],
        network_forecast=np.full(key_outputs, 2),
        sines=np.full(len(_WAVE_RATES), 1.5),
        cosines=np.full(len(_WAVE_RATES), 1.5),
        earlier_changes=np.full(EARLIER_STEPS * len(DAILY), 0.5),
        errors_just_now=np.zeros(key_outputs),
        errors_yesterday=np.zeros(key_outputs),
        time_of_day=np.zeros(len(_TIME_OF_DAY.T)),
        state=np.full(state_size, 2.5),
    )
    return np.concatenate(weights, dtype=np.float32)


def _feature_likeness(name: str) -> float:
    if name.startswith(("level:", "excess:")):
        return 3
    is_about_earlier_days = "usual" in name or "ahead" in name
    return 0.5 if is_about_earlier_days else 1


@dataclass(frozen=True)
class ForecastSituation:
    """One moment as the learners see it. Its changes are in the house's own units."""

    mark: int
    inputs: Array
    scale: Array
    """°C or % for one unit of each output."""
    change: Array
    """The network's own forecast."""
    widths: Array
    """[end, output]: the network's own interval, as distances from its forecast."""
    width: Array
    """The mean of those two."""


class LastDay:
    """Remembers a day of measurements and of the network's forecasts, to tell the learners how it has just erred."""

    def __init__(self) -> None:
        self._mark = 0
        self._levels = np.full((_RING_STEPS, len(TARGETS)), np.nan)
        self._expected = np.full((_RING_STEPS, len(KEY_STEPS), len(TARGETS)), np.nan)

    def measure(self, mark: int, levels: Array) -> None:
        for passed in range(max(self._mark + 1, mark - _RING_STEPS), mark + 1):
            self._levels[passed % _RING_STEPS] = np.nan
            self._expected[passed % _RING_STEPS] = np.nan
        self._mark = mark
        self._levels[mark % _RING_STEPS] = levels

    def outcome(self, mark: int) -> Array:
        """The measured changes after `mark`, NaN where there was no measurement."""
        if self._mark - mark >= _RING_STEPS:
            return np.full(OUTPUTS, np.nan)
        later = mark + _AHEAD
        has_come = (later <= self._mark)[:, None]
        levels = np.where(has_come, self._levels[later % _RING_STEPS], np.nan)
        changes: Array = (levels - self._levels[mark % _RING_STEPS]).ravel()
        return changes

    def describe(self, rows: Array, change: Array, state: Array) -> ForecastSituation:
        """From the window, and the network's two outputs for it."""
        newest = rows[-1]
        scale = GROWTH * np.exp(newest[_UNIT_COLUMNS])
        median, widths = change[0], change[1:]
        key_forecast = median[_KEY_HORIZONS]

        in_house_units = np.arcsinh([key_forecast, *self._network_errors()] / scale[_KEY_HORIZONS])
        network_forecast, errors_just_now, errors_yesterday = in_house_units
        self._expected[self._mark % _RING_STEPS] = self._levels[self._mark % _RING_STEPS] + key_forecast

        waves = newest[_WAVE_COLUMNS] * _WAVE_RATES
        groups = LearnerInputs(
            features=(newest - CENTRE) / SPAN,
            network_forecast=network_forecast,
            sines=np.sin(waves),
            cosines=np.cos(waves),
            earlier_changes=rows[-1 - EARLIER_STEPS : -1, _CHANGE_COLUMNS],
            errors_just_now=errors_just_now,
            errors_yesterday=errors_yesterday,
            time_of_day=_TIME_OF_DAY[self._mark % STEPS_PER_DAY],
            state=state,
        )
        inputs = np.concatenate(groups, axis=None, dtype=np.float32)
        inputs[np.isnan(inputs)] = 0
        below, above = widths = (widths / scale).reshape(ENDS, OUTPUTS) + NARROWEST_WIDTH
        return ForecastSituation(
            mark=self._mark,
            inputs=inputs.clip(-LARGEST_INPUT, LARGEST_INPUT),
            scale=scale.ravel(),
            change=(median / scale).ravel(),
            widths=widths,
            width=(below + above) / 2,
        )

    def _network_errors(self) -> tuple[Array, Array]:
        """Each [KEY_STEPS, target]: of the forecasts that end now, and of the one from this time yesterday."""
        now = self._levels[self._mark % _RING_STEPS]
        just_now = now - self._expected[(self._mark - KEY_STEPS) % _RING_STEPS, _EACH_KEY_STEP]
        a_day_ago = self._mark - STEPS_PER_DAY
        yesterday = self._levels[(a_day_ago + KEY_STEPS) % _RING_STEPS] - self._expected[a_day_ago % _RING_STEPS]
        return just_now, yesterday
