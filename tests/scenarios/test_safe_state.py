"""What the devices are told to do if the controller should stop."""

import pytest

from tests.scenarios.story import FANS, FOG, HEATERS, INLET, JANUARY, JULY, ROOF, SHADE, WALL, override, swing


def safe(answer):
    """The number of fans that would run, and how far the wall would be open."""
    devices = answer["devices"]
    return sum(devices[name]["safe"] for name in devices if name.startswith("fan")), 1 - devices["wall"]["safe"]


@pytest.mark.parametrize("outside", [{}, {"t_out": -10}])
def test_in_the_cold_it_is_a_shut_house_even_during_a_fan_test(story, outside):
    house = story(f"{JANUARY}T12:00")
    last = house.minutes(5, t_in=20, h_in=70, **outside, requests=[override(extractors=1, side_curtain=0)])[-1]
    assert (last.fans, safe(last)) == (4, (0, 0))


@pytest.mark.parametrize("outside", [{}, {"t_out": 5}, {"t_out": 30}])
def test_in_the_heat_it_is_full_ventilation_even_while_the_fans_are_held_off(story, outside):
    last = story(f"{JULY}T12:00").minutes(20, t_in=33, h_in=50, **outside, requests=[override(extractors=0)])[-1]
    assert (last.fans, safe(last)) == (0, (4, 1))


def test_on_a_mild_morning_it_allows_for_the_heat_of_the_day(story):
    house = story(f"{JULY}T08:00", poll_seconds=300)
    morning = house.hours(24, t_in=swing(17, 33), h_in=60, t_out=swing(14, 28))[-1]
    assert (morning.fans, safe(morning)) == (0, (4, 1))


def test_in_a_storm_the_curtains_stay_safe_but_for_the_fans_inlet(story):
    last = story(f"{JULY}T12:00", equipment=FANS + WALL + SHADE).minutes(10, t_in=36, h_in=50, wind=22)[-1]
    assert (safe(last), last["devices"]["shade"]["safe"]) == ((4, pytest.approx(0.1)), 0)


@pytest.mark.parametrize(("vent", "width"), [("roof", 0.1), ("inlet", 0.5)])
def test_a_storm_leaves_air_for_the_heat_that_follows_it_but_not_for_a_frost(story, vent, width):
    equipment = {"roof": ROOF, "inlet": FANS + INLET}[vent]
    summer = story(f"{JULY}T12:00", equipment).minutes(10, t_in=33, h_in=50, t_out=30, wind=22)[-1]
    winter = story(f"{JANUARY}T02:00", equipment).minutes(10, t_in=16, h_in=70, t_out=-5, wind=22)[-1]
    assert (summer["devices"][vent]["safe"], winter["devices"][vent]["safe"]) == (width, 0)


def test_a_heater_and_fog_stop_whatever_the_weather(story):
    cold = story(f"{JANUARY}T02:00", equipment=HEATERS).minutes(10, t_in=5, h_in=70, t_out=-10)[-1]
    hot = story(f"{JULY}T12:00", equipment=FOG).minutes(10, t_in=33, h_in=40, t_out=30)[-1]
    assert (cold.heating, cold["devices"]["heater0"]["safe"], hot.fog, hot["devices"]["fog"]["safe"]) == (2, 0, 1, 0)
