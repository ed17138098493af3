"""The house of the soak: our own physics under made-up weather, with equipment that obeys over MQTT."""

import math

import numpy as np

from greenhouse_edge.climate.numbers import DAY, MINUTE, clamp
from greenhouse_edge.house.envelope import HouseInputs
from greenhouse_edge.house.parameters import HouseParameters
from greenhouse_edge.house.simulation import DavisSensor, HouseSimulation
from greenhouse_training.physics.weather import RandomWeather

HEAT_BELOW, COOL_ABOVE = 15, 26
LATITUDE, LONGITUDE = 51.5, 0  # as in the tests' config
MEAN_CELSIUS, SEASONAL_SWING_CELSIUS = 10, 10
TRAVEL_MINUTES = 3
WEATHER = ("t_out", "h_out", "wind", "radiation")
# By name: the table in the config, the kind, and the output of the physics.
DEVICES = {
    "east": ("fans", "relay", "extractors"),
    "west": ("fans", "relay", "extractors"),
    "pad": ("coolers", "pad", "pad"),
    "ridge": ("vents", "roof", "roof"),
    "shade": ("curtains", "shade", "curtain"),
    "screen": ("curtains", "energy", "screen"),
    "boiler": ("heaters", "pipes", "heating"),
}
SETTINGS = f"[control]\nheat_below = {HEAT_BELOW}\ntemperature = {COOL_ABOVE}\n" + "".join(
    f'[[{table}]]\nname = "{name}"\nkind = "{kind}"\ndialect = "plain"\n'
    f'topic = "{name}/set"\nstate_topic = "{name}/is"\n'
    for name, (table, kind, _) in DEVICES.items()
)


class House:
    def __init__(self, seed, summer, year_days, start):
        """In a year of under 365 days, the temperature's seasons go faster than the sun's."""
        self._summer, self._time, self._year_seconds = summer, start, year_days * DAY
        self._weather = weather = RandomWeather(np.random.default_rng(seed), 1)
        weather.latitude[:], weather.longitude[:], weather.season[:] = LATITUDE, LONGITUDE, 0
        weather.cloudiness[:], weather.dryness[:], weather.day_warming[:] = -0.5, 3, 12
        self._air, self._sensor = HouseSimulation(HouseParameters(), t_in=22, h_in=70), DavisSensor()
        self.orders = dict.fromkeys(DEVICES, 0.0)
        self._acting = dict(self.orders)
        self.broken = set()
        """These report their orders, and do nothing."""
        self.shown = {}
        """By time, what sound sensors show."""
        self.temperatures = []
        """The true ones inside and outside, for each minute."""

    def shows_at(self, time):
        while self._time <= time:
            self._minute()
        return self.shown[time]

    def _minute(self):
        season = math.cos(2 * math.pi * (self._time - self._summer) / self._year_seconds)
        self._weather.mean_temperature[:] = MEAN_CELSIUS + SEASONAL_SWING_CELSIUS * season
        outside = self._weather.at(self._time)
        weather = {name: round(getattr(outside, name).item(), 1) for name in WEATHER}
        self.shown[self._time] = self._sensor.read(float(self._air.t_in), float(self._air.h_in)) | weather
        self._air.minute(HouseInputs(**weather, **self._levels()))
        self.temperatures.append((float(self._air.t_in), weather["t_out"]))
        self._time += MINUTE

    def _levels(self):
        by_output = {}
        for name, (table, _, output) in DEVICES.items():
            gap = (0 if name in self.broken else self.orders[name]) - self._acting[name]
            moves = table in ("vents", "curtains")
            self._acting[name] += clamp(gap, -1 / TRAVEL_MINUTES, 1 / TRAVEL_MINUTES) if moves else gap
            by_output.setdefault(output, []).append(self._acting[name])
        return {output: clamp(sum(levels) / len(levels)) for output, levels in by_output.items()}
