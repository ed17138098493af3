"""A simulated house in closed loop with `simulate`'s decisions. It runs in this process, so that it can be copied."""

import copy
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

import numpy as np

from greenhouse_edge.climate.kinds import KINDS
from greenhouse_edge.climate.numbers import MINUTE, clamp
from greenhouse_edge.config import Config
from greenhouse_edge.forecast.model import Model
from greenhouse_edge.house.envelope import HouseInputs
from greenhouse_edge.house.parameters import HouseParameters
from greenhouse_edge.house.simulation import DavisSensor, HouseSimulation
from greenhouse_edge.planning import prices
from greenhouse_edge.planning.costs import MJ_PER_WATT_HOUR
from greenhouse_edge.services.simulate import Answer, SimulatedPoll, Simulation
from greenhouse_edge.system.clock import utc
from greenhouse_training.physics.weather import RandomWeather

NETWORK = Model()
START = 1_775_001_600  # 1 April 2026, at midnight
TRAVEL_MINUTES = 3
WEATHER = ("t_out", "h_out", "wind", "radiation")
POWER_W_M2 = {"extractors": 8.0, "pad": 1.0, "fog": 2.0}
LIGHT_BLOCKED = {"curtain": "shade_blocks", "screen": "screen_blocks"}


def devices(kind, count=1, **more):
    return [
        {"name": f"{kind}{n}", "kind": kind, "dialect": "plain", "topic": f"{kind}{n}", **more} for n in range(count)
    ]


def named(prefix, some):
    return [device | {"name": f"{prefix}{n}", "topic": f"{prefix}{n}"} for n, device in enumerate(some)]


@dataclass
class Setting:
    """`tables` are the config's, but for [site]."""

    tables: dict
    truth: HouseParameters = field(default_factory=HouseParameters)
    seed: int = 0
    mean_celsius: float = 10.0
    cloudiness: float = -0.5
    dryness: float = 3.0
    poll_minutes: int = 1


class Moment(NamedTuple):
    """One minute. The air is the true one, and the answer the latest."""

    t_in: float
    h_in: float
    weather: dict
    acting: dict
    switchings: float
    answer: Answer


class LivingHouse:
    def __init__(self, setting):
        self.setting = setting
        site = {"name": "house1", "timezone": "UTC", "latitude": 45, "longitude": 0, "state_dir": "."}
        self.config = Config.model_validate(
            {"site": site | {"poll_seconds": 60 * setting.poll_minutes}} | setting.tables
        )
        self.weather = weather = RandomWeather(np.random.default_rng(setting.seed), 1)
        weather.latitude[:], weather.longitude[:], weather.season[:] = 45, 0, 0
        weather.mean_temperature[:], weather.cloudiness[:] = setting.mean_celsius, setting.cloudiness
        weather.dryness[:], weather.day_warming[:] = setting.dryness, 11 + setting.dryness / 2
        self.air = HouseSimulation(setting.truth, t_in=17, h_in=75)
        self.sensor = DavisSensor()
        self.simulation = Simulation(self.config, NETWORK, START)
        self.time = START
        self.acting = dict.fromkeys(self.config.fitted, 0.0)
        self.answer = None

    def copy(self):
        return copy.deepcopy(self, {id(NETWORK): NETWORK})

    def hours(self, count, lie=lambda _: {}, broken=(), **first_line):
        """`lie` gives what is to replace parts of a reading. `broken` devices report their orders, and do nothing."""
        return [self._minute(lie, broken, {} if minute else first_line) for minute in range(round(60 * count))]

    def _minute(self, lie, broken, more):
        outside = self.weather.at(self.time)
        weather = {name: round(getattr(outside, name).item(), 1) for name in WEATHER}
        line = self.sensor.read(float(self.air.t_in), float(self.air.h_in)) | weather
        before = self.answer
        if self.time % (MINUTE * self.setting.poll_minutes) == 0:
            line |= lie(line)
            self.answer = self.simulation.poll(SimulatedPoll(time=utc(self.time), **line, **more))
        switchings = 0.0
        for output, members in self.config.fitted.items():
            orders = {device.name: self.answer.levels[device.name] for device in members}
            gap = fmean(KINDS[output].working(order) * (name not in broken) for name, order in orders.items())
            gap -= self.acting[output]
            moves = members[0].drive == "position"
            self.acting[output] += clamp(gap, -1 / TRAVEL_MINUTES, 1 / TRAVEL_MINUTES) if moves else gap
            for name, order in orders.items():
                change = order - before.levels[name] if before else 0
                switchings += bool(change) if moves else max(change, 0)
        self.air.minute(HouseInputs(**weather, **{output: clamp(level) for output, level in self.acting.items()}))
        self.time += MINUTE
        return Moment(float(self.air.t_in), float(self.air.h_in), weather, dict(self.acting), switchings, self.answer)

    def outside_the_band(self, moment):
        control = self.config.control
        return max(moment.t_in - control.temperature, control.heat_below - moment.t_in, 0)

    def cost(self, moments):
        """In cents for each m² and day, without that of the average."""
        truth = self.setting.truth

        def an_hour(moment):
            acting = moment.acting
            heat = prices.USUAL_HEAT_KWH * truth.heating_w_m2 * acting.get("heating", 0)
            power = prices.USUAL_POWER_KWH * sum(watts * acting.get(output, 0) for output, watts in POWER_W_M2.items())
            passed = np.prod([1 - getattr(truth, key) * acting.get(output, 0) for output, key in LIGHT_BLOCKED.items()])
            return (
                (heat + power) / 1000
                + prices.LIGHT_MJ * MJ_PER_WATT_HOUR * moment.weather["radiation"] * (1 - passed)
                + prices.START_OR_MOVE * 60 * moment.switchings
                + prices.CELSIUS_HOUR * self.outside_the_band(moment)
                + prices.HUMID_PERCENT_HOUR * max(moment.h_in - self.config.control.humidity, 0)
            )

        return 24 * fmean(map(an_hour, moments))
