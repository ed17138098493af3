"""The control benchmark's rules and prices, against sums done by hand."""

import numpy as np
import pytest

from tests.benchmarks.control.cases import Targets
from tests.benchmarks.control.cost import Amounts, Trace, amounts
from tests.benchmarks.control.equipment import Acting, Equipment

DAY = 1440
TARGETS = Targets(heat_below=15, temperature=25, humidity=85)


def trace(t_in, h_in=70, radiation=0, wear=0, **running):
    t_in = np.array(t_in, float)
    every_minute = np.ones(len(t_in))
    levels = Acting(*(level * every_minute for level in Acting(**running)))
    return Trace(t_in, h_in * every_minute, radiation * every_minute, wear * every_minute, levels)


def follow(kind, orders):
    """The level in each minute, and all the starts and moves."""
    equipment, levels, wear = Equipment([kind]), [], 0
    for order in orders:
        wear += equipment.minute([order])
        levels.append(getattr(equipment.running, kind))
    return levels, wear


def test_each_amount_has_its_price():
    assert Amounts(1, 0.1, 100, 2, 3, 4, 10, 0.5).cents == pytest.approx(6 + 2.5 + 0.5 + 0.6 + 0.9 + 1.2 + 0.3 + 1.5)


def test_energy_wear_and_light_are_counted_for_a_day():
    day = trace([20] * DAY, radiation=100, wear=1 / 60, heater=0.5, pipes=0.25, fan=1, pad=1, shade=1, screen=0.5)
    # Heat is 100 + 40 W/m², and power 8.505 + 1. Of 8.64 MJ of sun, 0.5 × 0.8 passes.
    assert amounts(day, TARGETS, slice(None)) == pytest.approx((3.36, 0.22812, 24, 5.184, 0, 0, 0, 0))


def test_only_the_scored_minutes_outside_the_targets_count():
    days = trace([40] * DAY + [27] * 60 + [14] * 180 + [20] * (DAY - 240), h_in=87)
    assert amounts(days, TARGETS, slice(DAY, None)) == pytest.approx((0, 0, 0, 0, 2, 3, 48, 0))


def test_the_average_is_that_of_the_last_72_hours():
    # Through the fourth day, the mean falls evenly from 21 to 19. For half the day it is under 20, by 0.5 on average.
    days = trace([21] * 3 * DAY + [15] * DAY)
    found = amounts(days, TARGETS._replace(average=20), slice(3 * DAY, None))
    assert found.under_average_celsius == pytest.approx(0.25, abs=0.001)


def test_a_relay_stays_on_for_three_minutes_and_off_for_two():
    assert follow("fan", [1, 0, 0, 0, 1, 1, 1]) == ([1, 1, 1, 0, 0, 1, 1], 2)


def test_fans_are_equal_stages():
    equipment = Equipment(["fan"] * 4)
    assert equipment.minute([1, 0, 1, 1]) == 3
    assert equipment.felt.fan == 0.75


def test_a_curtain_takes_three_minutes_and_each_new_order_is_one_move():
    levels, moves = follow("shade", [1, 1, 1, 1, 0.5, 0.5])
    assert levels == pytest.approx([1 / 3, 2 / 3, 1, 1, 2 / 3, 0.5])
    assert moves == 2


def test_a_valve_wears_by_how_far_it_is_turned_up():
    assert follow("pipes", [0.5, 0.25, 1]) == ([0.5, 0.25, 1], 1.25)


def test_heaters_and_the_pad_lag():
    equipment = Equipment(["heater", "pad"])
    for _ in range(3):
        equipment.minute([1, 1])
    assert (equipment.felt.heater, equipment.felt.pad) == pytest.approx((0.865, 0.632), abs=0.001)
    for _ in range(10):
        equipment.minute([0, 0])
    assert equipment.felt.pad == pytest.approx(0.632 * 0.368, abs=0.001)
