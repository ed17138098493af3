"""What the emulated consoles measure: a simulated house that obeys the commands, or a recorded one that cannot."""

from datetime import UTC, datetime
from typing import Protocol

import numpy as np

from greenhouse_edge import config
from greenhouse_edge.climate.numbers import DAY, MINUTE, ramp
from greenhouse_edge.climate.sun import Position
from greenhouse_edge.climate.variables import STEP_SECONDS, VARIABLES, Values
from greenhouse_edge.forecast.inputs import WEATHER
from greenhouse_edge.history.table import History
from greenhouse_edge.house.envelope import HouseInputs
from greenhouse_edge.house.nameplates import building
from greenhouse_edge.house.simulation import DavisSensor, HouseSimulation
from greenhouse_training.physics.weather import RandomWeather

HOUSE = building(config.House())._replace(heating_w_m2=100.0)
PAST_DAYS = 2
OUTPUT_OF = {"vent": "extractors", "curtain": "curtain", "heating": "heating"}
QUERETARO = (20.705, -100.26)


class World(Protocol):
    start: int
    position: Position | None
    timezone: str
    past: History | None
    """What the house had logged before the start."""

    def minute(self, time: int, equipment: Values) -> Values | None:
        """The values at `time`, a minute after the last call, under this `vent`, `curtain` and `heating`.

        None when there are no more.
        """


class SimulatedHouse:
    """The paper's house in Querétaro, from a spring morning on. Until then, plain thermostats ran it."""

    start = int(datetime(2026, 4, 15, 12, 30, tzinfo=UTC).timestamp())
    position: Position | None = QUERETARO
    timezone = "America/Mexico_City"

    def __init__(self, seed: int = 0) -> None:
        self._weather = weather = RandomWeather(np.random.default_rng(seed), 1)
        weather.latitude[:], weather.longitude[:] = QUERETARO
        weather.season[:], weather.mean_temperature[:], weather.day_warming[:] = 0, 17, 14
        weather.cloudiness[:], weather.dryness[:] = -1.2, 5
        self._house = HouseSimulation(HOUSE, t_in=14, h_in=80, t_floor=17)
        self._sensor = DavisSensor()
        self.past: History | None = self._days_on_thermostats()

    def minute(self, time: int, equipment: Values) -> Values:
        places = self._weather.at(time)
        weather = {name: getattr(places, name).item() for name in WEATHER}
        self._house.minute(HouseInputs(**weather, **{OUTPUT_OF[name]: level for name, level in equipment.items()}))
        return self._sensor.read(self._house.t_in, self._house.h_in) | weather

    def _days_on_thermostats(self) -> History:
        times = np.arange(self.start - PAST_DAYS * DAY, self.start, MINUTE)
        rows = []
        equipment: Values = {}
        for time in times.tolist():
            values = {**self.minute(time, equipment), **equipment}
            rows.append([values.get(name, np.nan) for name in VARIABLES])
            t_in = values["t_in"]
            equipment = {"heating": ramp(t_in, 18, 15), "vent": ramp(t_in, 24, 30), "curtain": ramp(t_in, 26, 30)}
        on_marks = times % STEP_SECONDS == 0
        return History(times[on_marks], np.array(rows)[on_marks], np.zeros(on_marks.sum(), int))


class RecordedHouse:
    position: Position | None = None
    past: History | None = None

    def __init__(self, history: History) -> None:
        self._samples = dict(history.samples())
        self.start = next((time for time, values in self._samples.items() if "t_in" in values), int(history.times[0]))
        self._end = history.times[-1]
        self.timezone = f"Etc/GMT{-round(history.utc_offsets[0] / 3600):+d}"  # these zones' signs are reversed

    def minute(self, time: int, equipment: Values) -> Values | None:
        return self._samples.get(time - time % STEP_SECONDS, {}) if time <= self._end else None
