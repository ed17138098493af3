"""The grower's bounds over the steps of a plan."""

import math
from typing import NamedTuple

import numpy as np

from greenhouse_edge.climate.numbers import MINUTE
from greenhouse_edge.config import Config
from greenhouse_edge.config.places import Changes, amended
from greenhouse_edge.control.feedback.average import LARGEST_LIFT_CELSIUS
from greenhouse_edge.control.schedule import Goal, Schedule
from greenhouse_edge.planning.costs import Bounds
from greenhouse_edge.planning.prospects import by_step
from greenhouse_edge.planning.steps import Steps
from greenhouse_edge.system.clock import utc

KEPT_SECONDS = 10 * MINUTE  # a VPD bound moves with the expected temperature, and so is worked out again


class Caution(NamedTuple):
    """How a plan is to allow for a sensor that is lost, or may be frozen."""

    margin_celsius: float = 0.0
    """Both ends of the band are drawn in by this, as far as there is room."""
    warmer_than: float = -math.inf
    colder_than: float = math.inf
    """A probe: the house is to be taken past one of these, within the band."""

    @property
    def is_a_probe(self) -> bool:
        return math.isfinite(self.warmer_than) or math.isfinite(self.colder_than)


class GrowersBounds:
    """The controller's schedule, looked at ahead of time."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._schedule = Schedule(config.site, config.control)
        self._goals: dict[int, Goal] = {}
        self._spell = 0
        self._changes: Changes = {}

    def follow(self, changes: Changes) -> None:
        """The grower's changes to the targets, as the controller reports them."""
        if changes != self._changes:
            self._changes = changes
            self._goals = {}
            self._schedule = Schedule(self._config.site, amended(self._config.control, changes))

    def goal(self, time: int, t_in: float) -> Goal:
        if time not in self._goals:
            self._goals[time] = self._schedule.goal(utc(time), t_in)
        return self._goals[time]

    def over(self, steps: Steps, rough_t_in: list[float], caution: Caution) -> Bounds:
        """At the end of each step."""
        if (spell := steps.edges[0] // KEPT_SECONDS) != self._spell:
            self._spell, self._goals = spell, {}
        goals = [self.goal(time, t_in) for time, t_in in zip(steps.edges[1:].tolist(), rough_t_in, strict=True)]
        margin = np.array([goal.within_the_band(caution.margin_celsius) for goal in goals])
        coldest = [goal.heat_below for goal in goals] + margin
        warmest = [goal.temperature for goal in goals] - margin
        return Bounds(
            coldest=by_step(np.clip(caution.warmer_than, coldest, warmest)),
            warmest=by_step(np.clip(caution.colder_than, coldest, warmest)),
            most_humid=by_step([goal.humidity for goal in goals]),
            most_heated=by_step([max(goal.heat_below, goal.average or 0) + LARGEST_LIFT_CELSIUS for goal in goals]),
        )
