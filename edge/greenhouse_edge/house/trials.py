"""Exposes equipment that has no effect, and a sensor that the house cannot account for.

Every half hour is a trial. The model runs through it without the sensor: once as it is, and once for each output as
if that output did nothing. If the reading strays much further than it usually does, and towards one of those twins,
that output is suspected. If it strays towards none of them, the sensor is. Two such trials make a finding.
"""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.kinds import KINDS, Output
from greenhouse_edge.climate.numbers import DAY, HOUR, MINUTE
from greenhouse_edge.climate.wording import degrees
from greenhouse_edge.house.unknowns import ROW, STRENGTHS
from greenhouse_edge.messages import FrozenModel

TRIAL_SECONDS = 30 * MINUTE
NO_STRENGTH = -30.0  # the logarithm of next to nothing
# A miss is suspect when it is well beyond the worst of the last days. Both are root mean squares over a trial.
LEAST_MISS_CELSIUS = 1.0
BEYOND_THE_WORST = 2.0
WORST_FADES_SECONDS = 5 * DAY
EXPLAINED_SHARE = 0.8  # of the squared miss, by one output's twin
LEAST_MISSING_SHARE = 0.2  # of its effect: one device in five
ALL_MISSING_SHARE = 0.8
SENSOR_MISS_CELSIUS = 2.5  # the model is never blamed on the sensor for less
# A device is suspected if about its share of the work is missing, and cleared if clearly less is.
SUSPECTED_FROM = 0.6
HEATER_CLEARED_BELOW = 0.4
OTHER_CLEARED_BELOW = 0.15  # half of the air flow still does most of the cooling
STRIKES = 2
STRIKE_LASTS_SECONDS = 4 * HOUR  # if no second one bears it out
FINDING_LASTS_SECONDS = 3 * DAY  # after its last strike, if the device has not run since
SENSOR = "t_in"

type DeviceLevels = Mapping[Output, Mapping[str, float]]
"""Each device's part in its output's level."""


class Suspicion(FrozenModel):
    first: float
    last: float
    strikes: int
    text: str
    devices: list[str] = []

    def stands_at(self, time: float) -> bool:
        return abs(time - self.last) < (FINDING_LASTS_SECONDS if self.strikes >= STRIKES else STRIKE_LASTS_SECONDS)


class Trials:
    """Runs one trial after another, and keeps the suspicions that come of them."""

    def __init__(self, devices: Mapping[Output, list[str]]) -> None:
        self._devices = devices
        self._outputs = [output for output in devices if output in STRENGTHS]
        self.twins = np.zeros((len(ROW), 0))
        """[unknown, twin]: the model as it is, and then without each output. Empty between trials."""
        self.suspicions: dict[str, Suspicion] = {}
        """By output, or SENSOR."""
        self.worst_miss = 0.0
        self._last_miss = 0.0
        """It counts one trial late, in case that it was the beginning of a fault."""
        self._began = 0.0
        self._misses: list[float] = []
        self._effects: list[Array] = []
        self._work: dict[Output, Counter[str]] = {}

    @property
    def findings(self) -> dict[str, str]:
        """By the name of their alarm."""
        return {
            f"doubtful_sensor:{suspect}" if suspect == SENSOR else f"no_effect:{suspect}": suspicion.text
            for suspect, suspicion in self.suspicions.items()
            if suspicion.strikes >= STRIKES
        }

    @property
    def is_under_way(self) -> bool:
        return bool(self.twins.size)

    def begin(self, time: float, belief: Array) -> None:
        self.twins = np.tile(belief[:, None], 1 + len(self._outputs))
        self.twins[[ROW["passing_heat"], ROW["passing_water"]]] = 0  # these may already be making up for a fault
        for twin, output in enumerate(self._outputs, start=1):
            self.twins[[ROW[name] for name in STRENGTHS[output]], twin] = NO_STRENGTH
        self._began = time
        self._misses, self._effects = [], []
        self._work = {output: Counter() for output in self._outputs}

    def abandon(self) -> None:
        self.twins = self.twins[:, :0]

    def withdraw_since(self, time: float) -> None:
        """The weather has turned out to have been wrong since then."""
        self.suspicions = {suspect: found for suspect, found in self.suspicions.items() if found.first < time}

    def note(self, t_in: float, devices: DeviceLevels) -> None:
        expected, without = np.split(self.twins[ROW["sensed_t_in"]], [1])
        self._misses.append(t_in - expected.item())
        self._effects.append(without - expected)
        for output, work in self._work.items():
            work.update(devices.get(output, {}))

    def is_over(self, time: float) -> bool:
        return time - self._began >= TRIAL_SECONDS

    def judge(self, time: float, may_accuse: bool, knows_the_weather: bool) -> bool:
        """Ends the trial. True if it was a strike.

        Weather that is not measured can account for much, so then only an output with no effect at all is accused.
        """
        self.abandon()
        misses, effects = np.array(self._misses), np.array(self._effects)
        miss, limit = _size(misses), max(BEYOND_THE_WORST * self.worst_miss, LEAST_MISS_CELSIUS)
        self.suspicions = {suspect: found for suspect, found in self.suspicions.items() if found.stands_at(time)}
        suspects_equipment = bool(self.suspicions.keys() - {SENSOR})
        left_over, missing = {}, {}
        for output, effect in zip(self._outputs, effects.T, strict=True):
            if _size(effect) >= LEAST_MISS_CELSIUS:
                missing[output] = float(misses @ effect / (effect @ effect))
                self._clear_devices(output, missing[output], _size(effect))
                if missing[output] >= LEAST_MISSING_SHARE:
                    left_over[output] = _size(misses - min(missing[output], 1) * effect)

        culprit = min(left_over, key=left_over.__getitem__, default=None)
        is_explained = culprit is not None and left_over[culprit] ** 2 <= (1 - EXPLAINED_SHARE) * miss**2
        miss_before, self._last_miss = self._last_miss, 0.0
        if may_accuse and miss >= limit:
            if culprit and is_explained and (knows_the_weather or missing[culprit] >= ALL_MISSING_SHARE):
                self._accuse_devices(time, culprit, missing[culprit])
                return True
            if miss >= SENSOR_MISS_CELSIUS and knows_the_weather and not suspects_equipment:
                self._accuse_sensor(time, float(misses[-1]))
                return True
        if miss < limit / BEYOND_THE_WORST:
            self.suspicions.pop(SENSOR, None)
        if not self.suspicions:
            self.worst_miss = max(miss_before, self.worst_miss * (1 - TRIAL_SECONDS / WORST_FADES_SECONDS))
            self._last_miss = miss
        return False

    def _shares_of_work(self, output: Output) -> dict[str, float]:
        """Equal ones, if only the level of the whole output is known."""
        work = +self._work[output] or Counter(self._devices[output])
        return {device: done / work.total() for device, done in work.items()}

    def _accuse_devices(self, time: float, output: Output, missing: float) -> None:
        shares = self._shares_of_work(output)
        devices = [device for device, share in shares.items() if missing >= SUSPECTED_FROM * share] or list(shares)
        if before := self.suspicions.get(output):
            devices = [device for device in devices if device in before.devices] or devices or before.devices
        effect = "no effect" if missing >= ALL_MISSING_SHARE else f"only {1 - missing:.0%} of the usual effect"
        text = f"{KINDS[output].label}: {effect} on the temperature; check {' and '.join(devices)}, then the sensors"
        self._strike(time, output, text, devices)

    def _accuse_sensor(self, time: float, miss: float) -> None:
        side = "warmer" if miss > 0 else "colder"
        text = (
            f"the inside sensor reads {degrees(abs(miss))} {side} than the weather and the equipment explain; "
            "check it, the outside and solar sensors, the doors and the cover"
        )
        self._strike(time, SENSOR, text, [])

    def _strike(self, time: float, suspect: str, text: str, devices: list[str]) -> None:
        before = self.suspicions.get(suspect, Suspicion(first=time, last=time, strikes=0, text=""))
        self.suspicions[suspect] = Suspicion(
            first=before.first, last=time, strikes=before.strikes + 1, text=text, devices=devices
        )

    def _clear_devices(self, output: Output, missing: float, effect: float) -> None:
        if output not in self.suspicions:
            return
        cleared_below = HEATER_CLEARED_BELOW if KINDS[output].effect == "heats" else OTHER_CLEARED_BELOW
        cleared = [
            device
            for device, share in self._shares_of_work(output).items()
            if share * effect >= LEAST_MISS_CELSIUS and missing < cleared_below * share
        ]
        suspicion = self.suspicions.pop(output)
        if devices := [device for device in suspicion.devices if device not in cleared]:
            self.suspicions[output] = suspicion.model_copy(update={"devices": devices})


def _size(series: Array) -> float:
    return float(np.sqrt(np.mean(series**2)))
