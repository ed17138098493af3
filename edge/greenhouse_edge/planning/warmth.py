"""Holds the 72-hour mean at `average` by putting a price on warmth.

A plan is paid for each degree-hour. It then keeps the sun's heat, and burns fuel at the hours in which a degree costs
least: under the screen, and out of the wind. The price rises when the mean is going to fall short.
"""

import math

import numpy as np

from greenhouse_edge.climate.air import Number
from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.numbers import DAY, HOUR, clamp
from greenhouse_edge.control.feedback.average import WINDOW_HOURS, Average
from greenhouse_edge.planning import prices
from greenhouse_edge.planning.costs import beyond
from greenhouse_edge.planning.prospects import by_step
from greenhouse_edge.planning.steps import Steps

MEAN_BLUR_CELSIUS = 0.02
LOOKED_AT_HOURS = np.arange(8, 30)  # sooner than this the plan itself sees the mean, and later there is still time
# These move the logarithm of the price: for each °C that the coming hours must be above the average, and for each
# day that the mean spends a degree under it.
BY_NEED, BY_SHORTFALL = 0.17, 1.0
LARGEST_SHORTFALL_CELSIUS = 0.3  # a hot or a cold spell must not be remembered for weeks
LARGEST_BIAS = 1.0
LEAST_LOGARITHM, MOST_LOGARITHM = -3.0, 1.5
SATIATION_PER_K = 0.03  # each degree over the average is worth less than the last, or nights would be hot and days cold


class WarmthPrice:
    """What one plan is paid for warmth."""

    def __init__(self, average: float, cents: float, steps: Steps, in_hand: Array) -> None:
        """`in_hand` is what the past leaves in the mean at the end of each step, in degree-hours over the average."""
        self._average = average
        self._cents = cents
        self._hours = steps.seconds / HOUR
        self._in_hand = by_step(in_hand)

    def cost_of(self, t_in: Array) -> Number:
        """For each candidate. It is negative for a warm one."""
        above = t_in - self._average
        earned = self._cents * above * (1 - SATIATION_PER_K * above)
        mean_above = (self._in_hand + np.cumsum(above * self._hours[:, None], axis=0)) / WINDOW_HOURS
        shortfall = prices.UNDER_AVERAGE_CELSIUS_DAY / 24 * beyond(-mean_above, MEAN_BLUR_CELSIUS)
        return self._hours @ (shortfall - earned)


class Warmth:
    """The temperatures behind the mean, and what has been learned about the price."""

    def __init__(self, hourly_t_in: dict[int, float] | None = None, bias: float = 0.0) -> None:
        self.past = Average(hourly_t_in)
        self.bias = bias
        """How far the usual price has turned out to be wrong, as a logarithm."""

    def learn(self, time: float, average: float, seconds: float) -> None:
        shortfall = self.past.shortfall(time, average)
        counted = clamp(shortfall, -LARGEST_SHORTFALL_CELSIUS, LARGEST_SHORTFALL_CELSIUS)
        self.bias = clamp(self.bias + BY_SHORTFALL * counted * seconds / DAY, -LARGEST_BIAS, LARGEST_BIAS)

    def price(self, time: float, average: float, usual_cents: float, steps: Steps) -> WarmthPrice:
        """`usual_cents` is what it costs to keep the house a degree warmer for an hour."""
        share_gone = time / HOUR % 1
        *whole_hours, this_hour = np.array(self.past.means(time, average)) - average
        so_far = np.cumsum([0, *whole_hours, this_hour * share_gone])

        def in_hand(hours_ahead: Number) -> Number:
            return so_far[-1] - np.interp(share_gone + hours_ahead, np.arange(len(so_far)), so_far)

        expected = in_hand(LOOKED_AT_HOURS) + _by_the_time_of_day(np.array(whole_hours), share_gone)
        needed_above = (-expected / LOOKED_AT_HOURS).max()
        logarithm = clamp(self.bias + BY_NEED * float(needed_above), LEAST_LOGARITHM, MOST_LOGARITHM)
        return WarmthPrice(average, usual_cents * math.exp(logarithm), steps, in_hand(steps.ends / HOUR))


def _by_the_time_of_day(whole_hours: Array, share_gone: float) -> Number:
    """The degree-hours that the usual swing of a day will add by each of LOOKED_AT_HOURS."""
    usual_day = (whole_hours - whole_hours.mean()).reshape(-1, 24).mean(axis=0)
    added = np.cumsum([0, *usual_day, *usual_day])
    hours = np.arange(len(added))
    return np.interp(share_gone + LOOKED_AT_HOURS, hours, added) - np.interp(share_gone, hours, added)
