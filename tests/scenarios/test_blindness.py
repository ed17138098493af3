"""Without a sensor: no fans in a frost, and no shut house in the sun."""

import pytest

from tests.scenarios.story import (
    APRIL,
    FANS,
    JANUARY,
    JULY,
    POSITION,
    SHADE,
    WALL,
    Exactly,
    device,
    hour_of,
    minutes_until,
    override,
    sunshine,
    swing,
)

WARM = {"t_in": 20, "h_in": 70}
FROST = {"t_out": -10, "h_out": 80}


@pytest.mark.parametrize("position", ["", POSITION])
def test_with_no_evidence_of_heat_a_winter_house_stays_shut(story, position):
    house = story(f"{JANUARY}T04:00", position=position)
    house.hours(1, **WARM)
    assert all(answer.is_shut for answer in house.hours(14))


@pytest.mark.parametrize("restart", [False, True])
def test_a_known_frost_is_remembered_when_all_readings_stop(story, restart):
    house = story(f"{APRIL}T04:00", position="")
    house.hours(1, **WARM, **FROST)
    assert all(answer.is_shut for answer in house.hours(10, restart=restart))


def test_nothing_moves_before_the_first_reading(story):
    waiting = story(f"{JANUARY}T12:00", position="").minutes(20)
    assert all(answer["mode"] == "waiting" and not answer["devices"] for answer in waiting)
    assert "stale_sensor:t_in" in waiting[-1]["alarms"]


def test_a_hot_house_whose_sensor_is_dead_from_the_start_is_ventilated(story):
    blind = story(f"{JULY}T12:00").minutes(20, t_out=33, h_out=30)
    assert (blind[0].fans, blind[-1].fans, blind[-1].wall_opening) == (0, 4, 0.4)


@pytest.mark.parametrize("outside", [{}, FROST])
def test_the_frost_limit_keeps_an_override_off_after_the_sensor_is_lost(story, outside):
    house = story(f"{JANUARY}T02:00")
    house.minutes(10, t_in=7, h_in=70, **outside, requests=[override(extractors=1, side_curtain=0, minutes=600)])
    blind = house.hours(1, **outside) + house.hours(1, **outside, restart=True)
    assert all(answer.is_shut and answer["mode"] == "frost" for answer in blind)
    assert house.minutes(5, **WARM, **outside)[-1].fans == 4


@pytest.mark.parametrize("outside", [{}, FROST])
def test_an_override_does_not_freeze_a_house_that_the_frost_limit_can_no_longer_see(story, outside):
    house = story(f"{JANUARY}T02:00")
    house.minutes(5, **WARM, **outside, requests=[override(extractors=1, side_curtain=0, minutes=600)])
    assert all(answer.is_shut for answer in house.hours(2, **outside)[10:])


def test_a_grower_who_knows_that_the_sensor_is_lost_can_still_ventilate(story):
    house = story(f"{JULY}T05:00")
    house.minutes(10, **WARM)
    house.minutes(20)
    assert house.hours(2, requests=[override(extractors=1, minutes=180)])[-1].fans == 4


def test_a_fan_test_ends_on_time_when_the_sensor_is_lost_during_it(story):
    house = story(f"{JANUARY}T02:00")
    house.minutes(30, t_in=24, h_in=70)
    house.minutes(1, t_in=24, h_in=70, requests=[override(extractors=1, minutes=5)])
    assert sum(answer.fans > 0 for answer in house.hours(1)) <= 5


def test_an_override_teaches_nothing(story):
    house = story(f"{JANUARY}T01:00", poll_seconds=300)
    house.hours(2, t_in=24, h_in=70, requests=[override(extractors=1, minutes=120)])
    house.hours(3, t_in=24, h_in=70)
    assert all(answer.is_shut for answer in house.hours(24))


def test_measured_sun_keeps_a_hot_house_cooled_on_a_cold_day_and_no_longer(story):
    house = story(f"{APRIL}T11:00")
    house.minutes(30, t_in=36, h_in=50, t_out=5, h_out=60, radiation=700)
    assert all(answer.fans == 4 for answer in house.hours(3, t_out=5, h_out=60, radiation=700))
    assert house.minutes(15, t_out=5, h_out=60, radiation=10)[-1].is_shut


def test_without_any_sensor_the_heat_limit_holds_until_sunset(story):
    house = story(f"{APRIL}T13:00")
    house.minutes(30, t_in=37, h_in=50)
    blind = house.hours(9)
    assert all(answer.fans == 4 for answer in blind if hour_of(answer["time"]) < 18)
    assert all(answer.is_shut for answer in blind if hour_of(answer["time"]) > 19.5)


def test_a_frosty_dawn_does_not_keep_the_house_shut_under_the_noon_sun(story):
    house = story(f"{APRIL}T05:00")
    house.minutes(20, t_in=6, h_in=90, t_out=3, radiation=0)
    noon = house.hours(8, t_out=swing(3, 24), radiation=sunshine(850))[-1]
    assert noon.fans >= 3


def test_it_does_as_the_house_needed_on_the_last_days(story):
    house = story(f"{JULY}T04:00", poll_seconds=300)
    house.hours(22, t_in=swing(16, 31), h_in=60)
    blind = house.hours(48)
    assert all(answer.fans >= 2 for answer in blind if 11 <= hour_of(answer["time"]) <= 14)
    assert all(answer.is_shut for answer in blind if hour_of(answer["time"]) <= 3)


def test_summer_days_say_nothing_after_the_pi_was_off_until_winter(story):
    house = story(f"{JULY}T09:00")
    house.hours(4, t_in=36, h_in=50, t_out=30)
    house.power_cut(days=180)
    assert all(answer.is_shut for answer in house.hours(1))


def test_a_single_fan_runs_for_the_share_of_the_time_that_the_sun_calls_for(story):
    house = story(f"{JULY}T10:00", equipment=device("fans", "fan0"))
    house.minutes(10, **WARM, radiation=100)
    running = [answer.fans for answer in house.hours(3, radiation=800)[60:]]
    assert 0.2 < sum(running) / len(running) < 0.6


def test_a_fixed_fallback_level_yields_to_a_known_frost(story):
    house = story(f"{JANUARY}T02:00", settings="[control]\nfallback_extractors = 0.5")
    house.minutes(10, **WARM, **FROST)
    assert all(answer.is_shut for answer in house.hours(1, **FROST))


@pytest.mark.parametrize("dead", [None, 0])
def test_an_anemometer_that_dies_in_a_storm_leaves_the_house_protected(story, dead):
    house = story(f"{JULY}T08:00", equipment=FANS + WALL + SHADE)
    hot = {"t_in": 32, "h_in": 60}
    house.minutes(10, **hot, wind=28)
    blind = house.hours(2, **hot, wind=dead) + house.hours(2, **hot, wind=dead, restart=True)
    assert all(answer.wall_opening == answer["levels"]["shade"] == 0 for answer in blind)
    assert minutes_until(blind, lambda answer: answer.sensor_alarms) <= 10
    assert house.minutes(25, **hot, wind=3)[-1].wall_opening == 0.4


@pytest.mark.parametrize("dead_fans", [0, 3], ids=["no fans", "three of four fans dead"])
def test_a_house_without_working_fans_is_not_cooked_for_a_storm_that_nobody_can_see(story, dead_fans):
    house = story(f"{JULY}T10:00", equipment=FANS + WALL if dead_fans else WALL)
    silent = [f"fan{number}" for number in range(dead_fans)]
    house.minutes(10, t_in=30, h_in=60, wind=28, silent=silent)
    blind = house.hours(2, t_in=40, h_in=60, silent=silent)
    assert (blind[50].wall_opening, blind[-1].wall_opening) == (0.1, 0.5)


@pytest.mark.parametrize("hour", ["12", "20"])
def test_one_wild_reading_before_the_loss_holds_no_limit_and_teaches_nothing(story, hour):
    house = story(f"{JANUARY}T{hour}:00", poll_seconds=300)
    house.hours(1, t_in=21, h_in=70)
    house.once(t_in=35.5, h_in=70)
    assert all(answer.is_shut for answer in house.hours(26)[4:])


def test_yesterdays_heat_limit_does_not_return_at_dawn(story):
    house = story(f"{APRIL}T16:30", poll_seconds=300)
    house.hours(1, t_in=36, h_in=60)
    assert all(answer.is_shut for answer in house.hours(13)[24:])


def test_a_winters_outside_temperature_does_not_shut_a_summers_house(story):
    house = story(f"{APRIL}T04:00", poll_seconds=300)
    house.minutes(30, **WARM, t_out=-15)
    for _ in range(6):
        house.power_cut(days=13)
        house.minutes(15, **WARM)
    house.hours(6, t_in=swing(20, 45), h_in=60)
    assert all(answer.fans == 4 for answer in house.hours(3))


def test_a_gateway_that_repeats_an_afternoon_does_not_ventilate_the_night(story):
    house = story(f"{APRIL}T15:00", poll_seconds=300)
    house.hours(1, t_in=28, h_in=60, t_out=16, radiation=480)
    stuck = house.hours(8, t_in=Exactly(28.7), h_in=Exactly(55), t_out=Exactly(16.6), radiation=Exactly(475))
    assert all(answer.is_shut for answer in stuck if hour_of(answer["time"]) > 19.5)


def test_a_storm_that_nobody_can_see_does_not_cook_a_blind_house_without_fans(story):
    house = story(f"{JULY}T10:00", equipment=WALL)
    house.minutes(10, t_in=30, h_in=60, wind=18, t_out=32, radiation=850)
    assert house.hours(2, t_out=32, radiation=850)[-1].wall_opening >= 0.5
