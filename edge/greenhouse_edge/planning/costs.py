"""What a plan costs: energy, wear, lost light, and time outside the grower's bounds. In cents for each m²."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from greenhouse_edge.climate.air import Number
from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.kinds import KINDS, Output
from greenhouse_edge.climate.numbers import HOUR, MINUTE
from greenhouse_edge.config import Config
from greenhouse_edge.house.nameplates import light_blocked, watts_per_m2
from greenhouse_edge.planning import prices
from greenhouse_edge.planning.choices import SAME_LEVEL, Choices
from greenhouse_edge.planning.prospects import Prospect, by_step

MJ_PER_WATT_HOUR = 0.0036
CYCLE_SECONDS = 20 * MINUTE  # half-way between two stages, a relay starts once in this time
HURRIED_MOVE = 20  # counts as so many, since the motor would not make it
# The air will not be just where it is expected, so a bound is felt from a little inside it. That distance grows with
# the root of the time ahead, as the error does, from NEAREST_BLUR_SHARE of these to all of them.
BLUR = {"t_in": 0.5, "h_in": 1.7}
NEAREST_BLUR_SHARE = 0.2
BLUR_GROWS_SECONDS = 80 * MINUTE


class Bounds(NamedTuple):
    """Each is [step, 1]."""

    coldest: Array
    warmest: Array
    most_humid: Array
    most_heated: Array
    """Only the sun should take the house beyond this."""


class Tariff(NamedTuple):
    """What each output takes at full level."""

    cents_an_hour: Mapping[Output, float]
    light_blocked: Mapping[Output, float]
    full_heating: float
    """In cents an hour, for the house's heaters or else for usual ones."""


def tariff_of(config: Config) -> Tariff:
    energy = prices.in_cents(config.prices)
    cents_an_hour = {}
    for output in config.fitted:
        price = energy.heat_kwh if KINDS[output].effect == "heats" else energy.power_kwh
        cents_an_hour[output] = price * watts_per_m2(config, output) / 1000
    blocked = {output: light_blocked(config, output) for output in config.fitted}
    return Tariff(cents_an_hour, blocked, full_heating=energy.heat_kwh * watts_per_m2(config, "heating") / 1000)


def beyond(excess: Array, blur: Number) -> Array:
    """The mean of what is over zero, if the true excess may lie up to `blur` to either side."""
    within = np.minimum(np.maximum(excess + blur, 0), 2 * blur)
    expected: Array = within * within / (4 * blur) + np.maximum(excess - blur, 0)
    return expected


class Costs:
    """Prices candidates for one set of steps."""

    def __init__(self, tariff: Tariff, choices: Choices, bounds: Bounds, radiation: Array) -> None:
        self._tariff = tariff
        self._choices = choices
        self._bounds = bounds
        self._light_an_hour = prices.LIGHT_MJ * MJ_PER_WATT_HOUR * radiation
        grown = np.sqrt(np.minimum(choices.steps.ends / BLUR_GROWS_SECONDS, 1))
        self._blur_share = by_step(NEAREST_BLUR_SHARE + (1 - NEAREST_BLUR_SHARE) * grown)

    def of(self, plans: Array, prospect: Prospect) -> Array:
        """For each candidate."""
        an_hour = self._energy(prospect) + self._light(prospect) + self._discomfort(prospect)
        total: Array = self._choices.steps.seconds / HOUR @ an_hour + prices.START_OR_MOVE * self._wear(plans)
        return total

    def _energy(self, prospect: Prospect) -> Number:
        rates = self._tariff.cents_an_hour
        return sum(rates[output] * levels for output, levels in prospect.acting.items() if rates[output])

    def _light(self, prospect: Prospect) -> Number:
        passed: Number = 1.0
        for output, levels in prospect.acting.items():
            if blocked := self._tariff.light_blocked[output]:
                passed = passed * (1 - blocked * levels)
        return self._light_an_hour * (1 - passed)

    def _discomfort(self, prospect: Prospect) -> Number:
        bounds, blur = self._bounds, BLUR["t_in"] * self._blur_share
        celsius = beyond(prospect.t_in - bounds.warmest, blur) + beyond(bounds.coldest - prospect.t_in, blur)
        percent = beyond(prospect.h_in - bounds.most_humid, BLUR["h_in"] * self._blur_share)
        if "heating" in prospect.acting:
            celsius += prospect.acting["heating"] * np.maximum(prospect.t_in - bounds.most_heated, 0)
        for_temperature = prices.CELSIUS_HOUR * celsius * (1 + prices.CELSIUS_GROWTH * celsius)
        wet_percent = np.maximum(prospect.h_in - np.maximum(bounds.most_humid, prices.WET_FROM_PERCENT), 0)
        return for_temperature + prices.HUMID_PERCENT_HOUR * percent + prices.WET_PERCENT_HOUR * wet_percent

    def _wear(self, plans: Array) -> Number:
        """The number of starts and moves."""
        choices, abilities, exact = self._choices, self._choices.abilities, self._choices.steps.exact
        count: Number = 0.0
        for place, (output, changes) in enumerate(zip(abilities.outputs, choices.changes(plans), strict=True)):
            if abilities.moving(output):
                moves = (abs(changes[:exact]) > SAME_LEVEL).astype(np.float32)
                count += moves.sum(axis=0) + HURRIED_MOVE * choices.hurried_moves(place, moves)
            elif abilities.is_staged(output):
                between_stages = plans[place, exact:] / abilities.stage[place] % 1
                cycling = 4 * between_stages * (1 - between_stages)
                count += np.maximum(changes, 0).sum(axis=0) / abilities.stage[place]
                count += choices.steps.seconds[exact:] / CYCLE_SECONDS @ cycling
            else:  # turning a device up by its whole range counts as one start
                count += np.maximum(changes, 0).sum(axis=0)
        return count
