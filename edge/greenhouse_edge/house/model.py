"""The house model: it follows the readings, learns the house, and knows how far it can be trusted."""

import math
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.kinds import KINDS, Levels, Output
from greenhouse_edge.climate.numbers import DAY, HOUR, MINUTE
from greenhouse_edge.climate.variables import STEP_SECONDS, TARGETS, Values
from greenhouse_edge.config import Config
from greenhouse_edge.config.equipment import Device
from greenhouse_edge.house.belief import Belief, Interval
from greenhouse_edge.house.envelope import HouseInputs
from greenhouse_edge.house.filter import Filter
from greenhouse_edge.house.frozen import FrozenWatch
from greenhouse_edge.house.nameplates import first_guess
from greenhouse_edge.house.record import Record
from greenhouse_edge.house.saved import SavedModel, restore_filter, saved_filter
from greenhouse_edge.house.trials import DeviceLevels, Trials
from greenhouse_edge.house.unknowns import LEARNED, MASSES, ROW, STRENGTHS, TRAITS, as_held
from greenhouse_edge.house.weather import Surroundings, WeatherOutlook, half_way
from greenhouse_edge.system.errors import log

LONGEST_INTERVAL_SECONDS = 16 * MINUTE  # a history may have a row every quarter of an hour
MASSES_LAST_SECONDS = 6 * HOUR
FIRST_LESSON_SECONDS = 24 * HOUR  # it has to have seen a day and a night
TRIALS_COUNT_FROM_SECONDS = 10 * HOUR  # before that, its misses are those of a beginner
# An output has been tried once it has worked for this long, and has been short of its full level for as long.
TRIED_SECONDS = 20 * MINUTE
WORKING_FROM = 0.03
# A fault that lasts this long is how the house now is, and has to be learned.
LONGEST_PAUSE_SECONDS = 3 * DAY
LOOSENED_BY_HISTORY = 0.3  # a history may be old, and may leave equipment out
RECORD_LASTS_SECONDS = 14 * DAY  # after a longer gap, the crop and the season are others
PROBATION_SECONDS = 12 * HOUR
USUAL_PERCENT = 75.0  # for a start without a hygrometer
POSSIBLE_CELSIUS = (-60, 120)


class Work(NamedTuple):
    """What the equipment did since the reading before."""

    levels: Mapping[Output, float]
    is_known: bool = True
    """Otherwise an output that is left out is taken to be as it was, and nothing can be learned."""
    devices: DeviceLevels = {}


class _Snapshot(NamedTuple):
    mean: Array
    covariance: Array


class HouseModel:
    """One house, as far as its readings have shown it."""

    def __init__(self, config: Config) -> None:
        self._devices = {output: list(map(_described, devices)) for output, devices in config.fitted.items()}
        self._names = {output: [device.name for device in devices] for output, devices in config.fitted.items()}
        self.outputs = [output for output in KINDS if output in HouseInputs._fields and output in config.fitted]
        self._filter = Filter(as_held(first_guess(config)))
        self.outlook = WeatherOutlook(config.site)
        self.record = Record()
        self.frozen_watch = FrozenWatch()
        self.trials = Trials(self._names)
        self.time = 0.0
        self.is_following = False
        """Whether it has a present state. That takes one inside temperature."""
        self.following_since = 0.0
        self.heard_at = 0.0
        """When it last listened to the inside temperature."""
        self.learned_seconds = 0.0
        self._seconds_at = {output: {"work": 0.0, "short of full": 0.0} for output in self.outputs}
        self._levels: Levels = {}
        self._weather: Surroundings | None = None
        self._before_trials: deque[_Snapshot] = deque(maxlen=2)
        """A fault may have begun too late in the trial before to be noticed there."""

    @property
    def belief(self) -> Belief:
        return Belief(self._filter.mean)

    @property
    def doubt_celsius(self) -> float:
        """Of its inside temperature. It grows while there is no reading."""
        return self._filter.doubt("t_in")

    @property
    def knows_the_house(self) -> bool:
        return self.learned_seconds >= FIRST_LESSON_SECONDS

    def has_tried(self, output: Output) -> bool:
        return output in self._seconds_at and min(self._seconds_at[output].values()) >= TRIED_SECONDS

    def update(self, time: float, values: Values, work: Work, stand_ins: list[str] | None = None) -> None:
        """Take a reading. `stand_ins` are the values that come from the second sensor."""
        seconds, is_new_mark = time - self.time, time // STEP_SECONDS != self.time // STEP_SECONDS
        weather_before, self._weather = self._weather, self.outlook.note(time, values)
        heard = self.frozen_watch.moving(time, values, stand_ins or [])
        self.time = time
        guess = {} if work.is_known else self._levels
        self._levels = {output: work.levels.get(output, guess.get(output, 0.0)) for output in self.outputs}
        if not (self.is_following and 0 < seconds <= LONGEST_INTERVAL_SECONDS):
            self._take_up(values, seconds)
            return

        weather = half_way(weather_before, self._weather) if weather_before else self._weather
        with np.errstate(all="ignore"):  # the outcome is checked below
            self._follow(Interval(seconds, weather, self._levels), heard, work, has_reading="t_in" in values)
        if not self._is_sound():
            log.warning("the house model has lost its way, and starts to learn the house afresh")
            self._start_afresh()
            return
        if is_new_mark:
            self.record.mark(np.array([heard.get(name, math.nan) for name in TARGETS]), self._filter.mean)
        if self.trials.suspicions or not work.is_known:  # the error would not be the model's
            self.record.interrupt()
        self._try(heard.get("t_in"), work, weather)
        if self.knows_the_house and work.is_known and not stand_ins:
            unheard = {name: values[name] for name in TARGETS if name in values and name not in heard}
            self.frozen_watch.judge(time, unheard, dict(zip(TARGETS, self.belief.sensed, strict=True)), self.record)

    def leave_the_past(self) -> None:
        """Call it after a stored history, before the live readings."""
        self._filter.loosen(LOOSENED_BY_HISTORY)
        self.frozen_watch.frozen = {}
        self.trials.suspicions = {}

    def _take_up(self, values: Values, gap_seconds: float) -> None:
        self.record.interrupt()
        self.trials.abandon()
        if gap_seconds > RECORD_LASTS_SECONDS and self.learned_seconds:
            self.record = Record()
            self.learned_seconds = min(self.learned_seconds, FIRST_LESSON_SECONDS - PROBATION_SECONDS)
            self._filter.loosen(LOOSENED_BY_HISTORY)
        keeps_masses = self.is_following and abs(gap_seconds) < MASSES_LAST_SECONDS
        self.is_following = "t_in" in values
        if self.is_following:
            self._filter.start(values["t_in"], values.get("h_in", USUAL_PERCENT), keeps_masses)
            self.following_since = self.heard_at = self.time

    def _follow(self, interval: Interval, heard: Values, work: Work, has_reading: bool) -> None:
        riders = self._filter.predict(interval, np.hstack([self.record.runs, self.trials.twins]))
        self.record.runs, self.trials.twins = np.split(riders, [self.record.runs.shape[1]], axis=1)
        suspicions = self.trials.suspicions.values()
        is_paused = any(abs(self.time - suspicion.first) < LONGEST_PAUSE_SECONDS for suspicion in suspicions)
        learns = work.is_known and not is_paused
        for name, value in heard.items():
            self._filter.correct(name, value, learns)
        if "t_in" in heard:
            self.heard_at = self.time
        if has_reading and learns:
            self.learned_seconds += interval.seconds
        if "t_in" in heard and learns:
            for output, seconds_at in self._seconds_at.items():
                level = self._levels[output]
                seconds_at["work"] += interval.seconds * (level >= WORKING_FROM)
                seconds_at["short of full"] += interval.seconds * (level <= 1 - WORKING_FROM)

    def _try(self, t_in: float | None, work: Work, weather: Surroundings) -> None:
        trials = self.trials
        if t_in is None or not work.is_known or self.learned_seconds < TRIALS_COUNT_FROM_SECONDS:
            trials.abandon()
            self._before_trials.clear()
            return
        if trials.is_under_way:
            trials.note(t_in, work.devices)
            if not trials.is_over(self.time):
                return
            is_all_known = all(self.has_tried(output) for output, level in work.levels.items() if level)
            knows_the_weather = "t_out" not in weather.guessed and not (
                "radiation" in weather.guessed and weather.clear_sky
            )
            if trials.judge(self.time, self.knows_the_house and is_all_known, knows_the_weather):
                self._unlearn_the_trial()
        self._before_trials.append(_Snapshot(self._filter.mean.copy(), self._filter.covariance.copy()))
        as_it_used_to_be = self._filter.mean.copy()
        as_it_used_to_be[LEARNED] = self._before_trials[0].mean[LEARNED]
        trials.begin(self.time, as_it_used_to_be)

    def _unlearn_the_trial(self) -> None:
        earlier, last = self._before_trials[0], self._before_trials[-1]
        self._filter.mean[LEARNED] = earlier.mean[LEARNED]
        self._filter.mean[MASSES] = last.mean[MASSES]
        self._filter.covariance = earlier.covariance.copy()
        self._before_trials.clear()

    def _is_sound(self) -> bool:
        lowest, highest = POSSIBLE_CELSIUS
        is_finite = np.isfinite(self._filter.mean).all() and np.isfinite(self._filter.covariance).all()
        return bool(is_finite and lowest < self._filter.mean[ROW["t_in"]] < highest)

    def _start_afresh(self) -> None:
        self._filter = Filter(self._filter.first_guess)
        self.record = Record()
        self.trials = Trials(self._names)
        self.learned_seconds = 0.0
        self.is_following = False

    def saved(self) -> SavedModel:
        return SavedModel(
            time=self.time,
            heard_at=self.heard_at,
            is_following=self.is_following,
            learned_seconds=self.learned_seconds,
            devices=self._devices,
            levels=self._levels,
            seconds_at=self._seconds_at,
            filter=saved_filter(self._filter),
            weather=self.outlook.saved(),
            record=self.record.saved(),
            frozen=self.frozen_watch.frozen,
            suspicions=self.trials.suspicions,
            worst_miss=self.trials.worst_miss,
        )

    def restore(self, saved: SavedModel) -> None:
        """An output whose devices have changed in the config is learned anew."""
        self.time, self.heard_at, self.is_following = saved.time, saved.heard_at, saved.is_following
        self.learned_seconds = saved.learned_seconds
        self._levels = {output: level for output, level in saved.levels.items() if output in self.outputs}
        restore_filter(self._filter, saved.filter)
        self.outlook.restore(saved.weather)
        self.record.restore(saved.record)
        self.frozen_watch.frozen = dict(saved.frozen)
        self.trials.worst_miss = saved.worst_miss
        changed = {output for output in KINDS if saved.devices.get(output) != self._devices.get(output)}
        self.trials.suspicions = {name: found for name, found in saved.suspicions.items() if name not in changed}
        for output in self.outputs:
            if output in changed:
                self._filter.forget([ROW[name] for name in (*STRENGTHS.get(output, ()), *TRAITS.get(output, ()))])
            else:
                self._seconds_at[output] |= saved.seconds_at.get(output, {})


def _described(device: Device) -> str:
    return device.model_dump_json(include={"name", "kind", "kilowatts", "blocks_light"})
