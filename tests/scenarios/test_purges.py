"""Letting moist air out on a frosty night, in a house that answers its equipment."""

import pytest

from tests.scenarios.living_house import LivingHouse, Setting, devices, named

CONTROL = {"plan": False, "heat_below": 15, "temperature": 26, "humidity": 70}
HEATED = {"heaters": devices("pipes"), "curtains": devices("energy"), "control": CONTROL}
UNSEEN = {"t_out": None, "h_out": None}
ROOF = {"vents": devices("roof")}


def frosty_night(fans, more, mean_celsius=0, **told):
    tables = HEATED | {"fans": named("fan", devices("relay", fans))} | more
    house = LivingHouse(Setting(tables, mean_celsius=mean_celsius, dryness=0.5, poll_minutes=5))
    return house.hours(4, lie=lambda _: told)


def was_used(output, night):
    return any(moment.acting[output] for moment in night)


def coldest(night):
    return min(moment.t_in for moment in night)


@pytest.mark.parametrize("lost", [{}, UNSEEN], ids=["seen", "unseen"])
def test_the_only_fan_does_not_let_the_frost_in(lost):
    night = frosty_night(1, {}, **lost)
    assert any("would chill the crop" in moment.answer.control.reason for moment in night)
    assert coldest(night) > 12


def test_the_roof_purges_instead_of_a_large_fan():
    night = frosty_night(2, ROOF)
    assert (was_used("roof", night), was_used("extractors", night)) == (True, False)
    assert coldest(night) > 12


def test_a_small_fan_still_purges():
    night = frosty_night(6, {})
    assert was_used("extractors", night)
    assert coldest(night) > 8


def test_a_mild_night_is_purged_without_an_outside_sensor():
    night = frosty_night(4, {}, mean_celsius=12, **UNSEEN)
    assert was_used("extractors", night)
    assert coldest(night) > 12


def test_a_small_fan_purges_while_a_storm_keeps_the_roof_shut():
    night = frosty_night(6, ROOF | {"control": CONTROL | {"louvres": True}}, wind=20)
    assert (was_used("roof", night), was_used("extractors", night)) == (False, True)
