"""Heaters, vents, screens, pads and fog, working together and not against each other."""

from statistics import fmean

import pytest

from tests.scenarios.story import (
    APRIL,
    FANS,
    FOG,
    HEATERS,
    INLET,
    JANUARY,
    JULY,
    PAD,
    PIPES,
    ROOF,
    SCREEN,
    SHADE,
    WALL,
    Exactly,
    device,
    hour_of,
    override,
    spells_of,
    sunshine,
    swing,
)


def control(**keys):
    return "[control]\n" + "".join(f"{key} = {value}\n" for key, value in keys.items())


@pytest.mark.parametrize("heater", ["", HEATERS])
def test_walls_stay_shut_on_a_heated_house_just_under_its_target(story, heater):
    house = story(f"{JANUARY}T02:00", FANS + WALL + heater, settings=control(temperature=19))
    assert all(answer.is_shut for answer in house.hours(2, t_in=18.9, h_in=70, t_out=-12))


@pytest.mark.parametrize("fans", ["", FANS])
def test_openings_are_limited_by_the_cold(story, fans):
    answers = story(f"{JANUARY}T12:00", fans + WALL, settings=control(temperature=26)).hours(
        2, t_in=27.5, h_in=70, t_out=-12
    )
    assert (max(answer.wall_opening for answer in answers), max(answer.fans for answer in answers)) == (0.1, bool(fans))


@pytest.mark.parametrize(("weather", "widest"), [({"wind": 2}, 1), ({"wind": 11}, 0.5), ({"wind": 2, "rain": 3}, 0.1)])
def test_a_roof_is_limited_by_wind_and_rain(story, weather, widest):
    house, hot = story(f"{JULY}T12:00", ROOF), {"t_in": 33, "h_in": 60, "t_out": 24}
    house.minutes(10, **hot, wind=2)
    assert house.minutes(5, **hot, **weather)[-1].roof == pytest.approx(widest, abs=0.06)


def test_free_ventilation_goes_first_then_fans_take_over_and_hand_back(story):
    house, mild = story(f"{JULY}T10:00", FANS + WALL + INLET), {"h_in": 60, "t_out": 20}
    natural = house.minutes(20, t_in=25.3, **mild)[-1]
    forced = house.minutes(10, t_in=30, **mild)[-1]
    again = house.minutes(30, t_in=24.5, **mild)[-1]
    assert (natural.fans, natural.wall_opening > 0, natural.inlet) == (0, True, 0)
    assert (forced.fans, forced.wall_opening, forced.inlet) == (4, 0, 1)
    assert (again.fans, again.wall_opening > 0, again.inlet) == (0, True, 0)


def test_in_the_heat_the_fans_draw_through_the_pad_and_not_the_walls(story):
    last = story(f"{JULY}T12:00", FANS + WALL + INLET + PAD).minutes(5, t_in=37, h_in=40, t_out=35)[-1]
    assert (last.fans, last.pad, last.inlet, last.wall_opening) == (4, 1, 1, 0)


def test_in_a_storm_fans_run_only_at_the_heat_limit_and_then_through_a_slot(story):
    house = story(f"{JULY}T12:00")
    warm, hot = (house.minutes(10, t_in=t_in, h_in=50, wind=20)[-1] for t_in in (30, 37))
    assert (warm.is_shut, hot.fans, hot.wall_opening) == (True, 4, 0.1)


@pytest.mark.parametrize("equipment", [ROOF + PIPES + SCREEN, ROOF + FANS], ids=["no fans", "dead fans"])
def test_in_a_storm_a_house_without_working_fans_gets_a_slot_at_the_heat_limit(story, equipment):
    house = story(f"{JULY}T12:00", equipment, settings=control(louvres="true"))
    gale = {"h_in": 50, "t_out": 28, "wind": 20, "silent": [f"fan{n}" for n in range(4) if FANS in equipment]}
    warm, hot, cooled = (house.minutes(10, t_in=t_in, **gale)[-1] for t_in in (33, 37, 32.5))
    assert (warm.roof, hot.roof, cooled.roof) == (0, 0.1, 0)
    assert hot.fans == len(gale["silent"])  # only their reports may be lost


def test_fans_with_louvres_need_no_wall(story):
    last = story(f"{JULY}T12:00", settings=control(louvres="true")).minutes(10, t_in=30, h_in=50, wind=20)[-1]
    assert (last.fans, last.wall_opening) == (4, 0)


@pytest.mark.parametrize(("dead", "wall"), [(["inlet"], 0.4), (["fan0", "fan1", "fan2", "fan3"], 1)])
def test_the_walls_stand_in_for_a_dead_inlet_or_dead_fans(story, dead, wall):
    hot = story(f"{JULY}T12:00", FANS + WALL + INLET).minutes(20, t_in=37, h_in=50, silent=dead)
    assert hot[-1].wall_opening == wall


def test_a_humid_house_gets_short_purges_from_its_one_fan_in_the_cold(story):
    night = story(f"{APRIL}T20:00", device("fans", "fan0")).hours(8, t_in=19, h_in=93, t_out=8, h_out=80)
    purges = spells_of(night, lambda answer: answer.fans)
    assert (max(purges) <= 6, 8 <= len(purges) <= 24) == (True, True)


@pytest.mark.parametrize("equipment", [FANS + HEATERS, ROOF + PIPES])
def test_a_wet_winter_house_is_heated_and_purged(story, equipment):
    night = story(f"{JANUARY}T00:00", equipment).hours(2, t_in=17, h_in=98, t_out=-2, h_out=90)
    purging = [answer for answer in night if answer.fans or answer.roof]
    assert 10 <= len(purging) <= 40
    assert all(answer.heating and answer.fans <= 1 and answer.roof <= 0.15 for answer in purging)


@pytest.mark.parametrize("heater", [HEATERS, PIPES, device("heaters", "heater0", 'kind = "variable"')])
def test_every_kind_of_heater_holds_the_band_without_tuning(story, heater):
    house = story(f"{JANUARY}T18:00", FANS + heater, settings=control(heat_below=16))
    t_in, delivered, air = 16.0, 0, []
    for _ in range(6 * 60):
        level = house.once(t_in=round(t_in, 1), h_in=70, t_out=-2).heating / heater.count("[[")
        delivered += (level - delivered) / (20 if heater == PIPES else 3)
        t_in += (-2 + 30 * delivered - t_in) / 40
        air.append(t_in)
    assert 15.5 < min(air[120:]) < max(air[120:]) < 19


def test_a_dull_spell_is_made_up_for_by_warmer_nights(story):
    house = story(f"{JANUARY}T00:00", PIPES, settings=control(heat_below=14, average=19), poll_seconds=300)
    t_in, air = 15.0, []
    for _ in range(4 * 288):
        gain = 30 * house.once(t_in=round(t_in, 2), h_in=swing(60, 80), t_out=2).heating + sunshine(6)(house.time)
        t_in += (2 + gain - t_in) / 10
        air.append(t_in)
    assert 18.95 < fmean(air[288:]) < 19.5


@pytest.mark.parametrize("outside", [{}, {"t_out": -5}])
def test_a_blind_heater_goes_on_in_a_frost_but_never_flat_out(story, outside):
    house = story(f"{JANUARY}T20:00", FANS + HEATERS)
    house.minutes(30, t_in=7, h_in=70, **outside)
    assert 0.4 < fmean(answer.heating / 2 for answer in house.hours(6, **outside)) < 0.95


def test_a_blind_heater_stays_off_on_a_summer_day_even_under_an_override(story):
    house = story(f"{JULY}T10:00", FANS + HEATERS)
    house.minutes(5, t_in=24, h_in=60, t_out=24, requests=[override(heating=1, minutes=600)])
    assert not any(answer.heating for answer in house.hours(2, t_out=24)[15:])


def test_the_heat_limit_stops_an_overridden_heater(story):
    house = story(f"{JANUARY}T02:00", FANS + HEATERS)
    assert house.minutes(5, t_in=27, h_in=60, requests=[override(heating=1, minutes=600)])[-1].heating == 2
    assert house.minutes(5, t_in=36, h_in=60)[-1].heating == 0


def test_an_override_of_equipment_that_is_not_there_is_refused(story):
    assert (
        "no device for 'pad'" in story(f"{JULY}T12:00").once(t_in=20, h_in=60, requests=[override(pad=1)])["refused"][0]
    )


def test_the_energy_screen_is_drawn_for_a_cold_night_and_opens_through_a_gap(story):
    day = story(f"{APRIL}T04:00", HEATERS + SCREEN).hours(5, t_in=17, h_in=70, t_out=2, radiation=sunshine(600))
    assert list(dict.fromkeys(answer.screen for answer in day)) == [1, 0.95, 0]
    assert spells_of(day, lambda answer: answer.screen == 0.95)[0] >= 10


def test_a_pad_dries_out_every_night_however_hot(story):
    night = story(f"{JULY}T01:00", FANS + PAD, poll_seconds=300).hours(5, t_in=36, h_in=swing(40, 50), t_out=33)
    assert all(answer.pad == (not 3 <= hour_of(answer["time"]) < 5) and answer.fans for answer in night)


@pytest.mark.parametrize(("h_in", "sun", "fogs"), [(45, 800, 1), (82, 800, 0), (None, 800, 0), (45, 40, 0)])
def test_fog_needs_dry_air_and_sun(story, h_in, sun, fogs):
    assert story(f"{JULY}T12:00", ROOF + FOG).minutes(10, t_in=30, h_in=h_in, radiation=sun)[-1].fog == fogs


def test_shade_takes_off_only_the_light_that_is_too_much(story):
    house = story(f"{JULY}T11:00", SHADE, settings=control(shade_above=600))
    shades = [house.minutes(45, t_in=22, h_in=60, radiation=sun)[-1].shade for sun in (800, 1200, 500)]
    assert shades == [pytest.approx(0.5, abs=0.1), pytest.approx(1, abs=0.15), 0]


def test_fans_of_unequal_size_give_finer_stages(story):
    fans = device("fans", "fan0", "kilowatts = 1") + device("fans", "fan1", "kilowatts = 3")
    house, running = story(f"{JULY}T12:00", fans), []
    for level in (0.25, 0.75, 1, 0.75, 0.25):
        last = house.minutes(8, t_in=24, h_in=60, requests=[override(extractors=level)])[-1]
        running.append((last.fan0, last.fan1, last["reading"]["vent"]))
    assert running == [(1, 0, 0.25), (0, 1, 0.75), (1, 1, 1), (0, 1, 0.75), (1, 0, 0.25)]


SEASONS = """
[control]
temperature = 26
heat_below = 16
[[control.seasons]]
start = "11-01"
end = "02-29"
temperature = 22
heat_below = 12
[[control.seasons.periods]]
start = "08:00"
heat_below = 18
[[control.seasons.periods]]
start = "17:00"
"""


@pytest.mark.parametrize(
    ("time", "band"), [(f"{JULY}T12:00", (16, 26)), (f"{JANUARY}T12:00", (18, 22)), ("2026-11-01T02:00", (12, 22))]
)
def test_the_band_follows_the_season_and_the_period(story, time, band):
    decision = story(time, HEATERS, settings=SEASONS).once(t_in=20, h_in=60)["control"]
    assert (decision["target_heat_below"], decision["target_t_in"]) == band


def test_a_request_that_contradicts_a_season_is_refused(story):
    request = {"topic": "control/set", "payload": {"temperature": 18}}
    [refusal] = story(f"{JULY}T12:00", HEATERS, settings=SEASONS).once(t_in=20, requests=[request])["refused"]
    assert "February, from 08:00: heat_below (18) must be at least 1 degree below temperature (18)" in refusal


@pytest.mark.parametrize(("first", "second", "heats"), [(5, 37, True), (30, 6, False)])
def test_a_lying_second_sensor_neither_freezes_nor_cooks_the_house(story, first, second, heats):
    night = story(f"{JANUARY}T00:00", FANS + WALL + HEATERS).minutes(30, t_in=first, t_in_2=second, h_in=60, t_out=-10)
    assert all(answer.is_shut and bool(answer.heating) == heats for answer in night)


@pytest.mark.parametrize("blocked", [{"pad": 1}, {"fog": 1}, {"extractors": 0.25}])
def test_an_override_that_cannot_run_does_not_stop_the_heating(story, blocked):
    house = story(f"{JANUARY}T00:00", FANS + WALL + PAD + FOG + HEATERS)
    last = house.minutes(10, t_in=12, h_in=96, t_out=-10, wind=18, requests=[override(**blocked)])[-1]
    assert (last.heating, last.is_shut, last.pad, last.fog) == (2, True, 0, 0)


def test_a_night_with_dead_heaters_does_not_teach_the_fallback_to_cook(story):
    house = story(f"{JANUARY}T17:00", HEATERS, poll_seconds=300)
    house.hours(6, t_in=9.5, h_in=swing(60, 80), t_out=5, silent=["heater0", "heater1"])
    assert fmean(answer.heating / 2 for answer in house.hours(5, t_out=10)[12:]) < 0.35


def test_a_sensor_frozen_just_above_the_set_point_does_not_leave_a_frost_unheated(story):
    house = story(f"{JANUARY}T00:00", HEATERS)
    house.minutes(10, t_in=17.3, h_in=70, t_out=-10)
    assert house.minutes(70, t_in=Exactly(17), h_in=70, t_out=-10)[-1].heating


@pytest.mark.parametrize("trouble", [{"requests": [override(extractors=0)]}, {"silent": ["fan0", "fan1", "fan2"]}])
def test_the_house_opens_when_its_fans_cannot_cool_it(story, trouble):
    last = story(f"{JULY}T12:00", FANS + WALL + ROOF).minutes(25, t_in=33, h_in=50, t_out=24, **trouble)[-1]
    assert (last.wall_opening, last.roof) == (1, 1)


def test_a_fan_waits_for_a_slow_inlet_and_a_heater_for_the_roof(story):
    slow_inlet = device("vents", "inlet", 'kind = "inlet"\ntravel_seconds = 600')
    starting = story(f"{JULY}T12:00", FANS + slow_inlet, poll_seconds=10).minutes(1, t_in=33, h_in=50)
    house = story(f"{JULY}T12:00", ROOF + HEATERS, poll_seconds=10)
    house.minutes(5, t_in=33, h_in=50)
    closing = house.minutes(4, t_in=20, h_in=50, requests=[override(heating=1)])
    assert [bool(answer.fans) for answer in starting] == [False] * 3 + [True] * 3
    assert (closing[12].roof, closing[12].heating, closing[-1].heating) == (0, 0, 2)


def test_a_rain_gauge_that_is_lost_in_a_shower_keeps_the_roof_narrow_and_raises_its_alarm(story):
    house, warm = story(f"{JULY}T12:00", ROOF), {"t_in": 30, "h_in": 60, "t_out": 22}
    house.minutes(5, **warm, rain=3)
    last = house.minutes(40, **warm)[-1]
    assert (last.roof, last["alarms"], house.minutes(5, **warm | {"t_in": 40}, rain=3)[-1].roof) == (
        0.1,
        ["stale_sensor:rain"],
        0.5,
    )
