"""The house model and the planner, in a simulated house that answers its equipment."""

import json
from itertools import pairwise
from statistics import fmean

import pytest

from greenhouse_edge.house.parameters import HouseParameters
from tests.scenarios.living_house import LivingHouse, Setting, devices, named

pytestmark = pytest.mark.xdist_group("planning")  # they share one house that has been learned

EQUIPMENT = {
    "house": {"floor_m2": 1000},
    "prices": {"heat_kwh": 0.06, "power_kwh": 0.25},
    "fans": named("fan", devices("relay", 2, kilowatts=4)),
    "heaters": named("heater", devices("relay", 2, kilowatts=100)),
}
TARGETS = {"heat_below": 16, "temperature": 25, "humidity": 88}
# Its heaters give much less than their nameplates say, and it is not the house that the model first assumes.
TRUTH = HouseParameters(heating_w_m2=140, extractors_m_s=0.04, convection_w_m2_k=6.5, lit_crop_m_s=0.005)


def house(**control):
    tables = EQUIPMENT | {"control": TARGETS | control}
    return LivingHouse(Setting(tables, TRUTH, mean_celsius=9, cloudiness=-2, dryness=6, poll_minutes=5))


@pytest.fixture(scope="module")
def first_days():
    """The house at 20:00 on its second day, and its minutes so far."""
    learned = house()
    return learned, learned.hours(44)


@pytest.fixture
def evening(first_days):
    return first_days[0].copy()


def minutes_until(moments, alarm):
    return next(minute for minute, moment in enumerate(moments) if alarm in moment.answer.alarms)


def test_feedback_runs_the_first_day_and_then_the_plan_does_it_for_less(first_days):
    learned, moments = first_days
    first_day, second_day = moments[: 24 * 60], moments[27 * 60 :]
    assert {moment.answer.mode for moment in first_day} == {"feedback"}
    assert first_day[600].answer.plan.reason.startswith("learning the house")
    assert fmean(moment.answer.mode == "plan" for moment in second_day) > 0.95
    assert not any(moment.answer.alarms for moment in moments)

    plain = house(plan=False).hours(44)
    assert {moment.answer.mode for moment in plain} == {"feedback"}
    assert learned.cost(second_day) < 0.95 * learned.cost(plain[27 * 60 :])

    def forecast_error(minutes):
        marks = [moment.answer for moment in minutes[27 * 60 :: 5]]
        return fmean(abs(then.forecast.horizons[0].t_in - now.reading.t_in) for then, now in pairwise(marks))

    def change(minutes):
        return fmean(abs(a.answer.reading.t_in - b.answer.reading.t_in) for a, b in pairwise(minutes[27 * 60 :: 5]))

    # The forecast knows when the next heater will start.
    assert forecast_error(moments) / change(moments) < 0.7 * forecast_error(plain) / change(plain)


def test_a_plan_says_what_it_will_do_what_that_costs_and_why(evening):
    night = evening.hours(6)
    plan = night[-1].answer.plan
    assert plan.steps[-1].minutes >= 360
    assert plan.reason.startswith(("heating to stay above 16 °C", "nothing needs to run; next, probably heating"))
    ends = [0, *(step.minutes for step in plan.steps)]
    hours = sum(
        step.levels["heating"] * (step.minutes - start) / 60 for step, start in zip(plan.steps, ends, strict=False)
    )
    assert plan.heat_kwh == pytest.approx(200 * hours, rel=0.01)
    assert plan.cost == pytest.approx(0.06 * plan.heat_kwh + 0.25 * plan.power_kwh, abs=0.02)
    assert all(error.t_in_error < 0.5 * error.t_in_persistence for error in plan.record)
    assert [error.minutes for error in plan.record] == [30, 60, 360]
    assert max(map(evening.outside_the_band, night)) < 1


def test_the_same_readings_give_the_same_plans(evening):
    twin = evening.copy()
    assert evening.hours(1)[-1].answer.plan == twin.hours(1)[-1].answer.plan


def test_a_restart_loses_no_skill(evening):
    twin = evening.copy()
    restarted, unbroken = evening.hours(3, restart=True), twin.hours(3)
    assert all(moment.answer.mode == "plan" for moment in restarted[10:])
    assert restarted[-1].answer.plan.record[0].t_in_error < 1.2 * unbroken[-1].answer.plan.record[0].t_in_error
    assert evening.cost(restarted) == pytest.approx(twin.cost(unbroken), rel=0.1)


def test_the_plan_keeps_to_new_targets_and_works_around_an_override(evening):
    warmer = evening.hours(2, requests=[{"topic": "control/set", "payload": {"heat_below": 18}}])
    assert warmer[-1].answer.mode == "plan"
    assert 17.7 < fmean(step.t_in for step in warmer[-1].answer.plan.steps[:6]) < 20
    held = evening.hours(0.3, requests=[{"topic": "control/override", "payload": {"heating": 1}}])[-1].answer
    assert held.control.rules["heating"] == "override"
    assert [step.levels["heating"] for step in held.plan.steps[:6]] == [1] * 6


def test_it_steers_by_the_model_through_a_night_and_a_morning_without_the_sensor(evening):
    blind = evening.hours(17, lie=lambda _: {"t_in": None, "h_in": None})
    assert minutes_until(blind, "stale_sensor:t_in") <= 20
    assert fmean("going by the house model" in moment.answer.control.reason for moment in blind) > 0.9
    assert max(map(evening.outside_the_band, blind)) < 1.5


def test_without_the_weather_as_well_the_model_gives_way_to_the_evidence_once_the_sun_is_up(evening):
    blind = evening.hours(15, lie=dict.fromkeys)
    assert blind[-1].answer.plan.reason == "the house model cannot be sure enough without the sensor"
    assert "house model" not in blind[-1].answer.control.reason


def test_a_frozen_sensor_is_exposed_within_the_hour_and_teaches_nothing(evening):
    last = evening.hours(2)[-1].answer
    frozen = evening.hours(3, lie=lambda _: {"t_in": last.reading.t_in, "h_in": last.reading.h_in})
    assert minutes_until(frozen, "stale_sensor:t_in") <= 60
    assert max(map(evening.outside_the_band, frozen)) < 1.5
    thawed = evening.hours(1)[-1].answer
    assert (thawed.alarms, thawed.mode) == ([], "plan")


def test_a_heater_without_gas_is_found_and_feedback_takes_over_until_it_is_mended(evening):
    cold = evening.hours(5, broken=["heater0", "heater1"])
    assert minutes_until(cold, "no_effect:heating") <= 150
    assert not cold[-1].answer.plan.steps
    assert "no_effect:heating" in evening.hours(0.2, broken=["heater0", "heater1"], restart=True)[-1].answer.alarms
    mended = evening.hours(5)[-1].answer
    assert (mended.alarms, mended.mode) == ([], "plan")


def test_a_broken_belt_is_found_on_the_one_fan(evening):
    evening.hours(12)
    day = evening.hours(8, broken=["fan1"])
    alarm = [told for moment in day for told in moment.answer.told if told.name == "no_effect:extractors"][-1]
    assert alarm.active
    assert "fan1" in alarm.text
    assert "fan0" not in alarm.text


def test_a_sensor_that_starts_to_read_too_warm_is_doubted(evening):
    lying = evening.hours(4, lie=lambda line: {"t_in": line["t_in"] + 6})
    assert minutes_until(lying, "doubtful_sensor:t_in") <= 120
    assert lying[-1].answer.mode == "feedback"


def test_a_planner_that_fails_leaves_feedback_and_the_forecast(evening, monkeypatch):
    monkeypatch.setattr("greenhouse_edge.planning.chooser.cheapest", lambda *_: 1 / 0)
    failed, *_, later = (moment.answer for moment in evening.hours(0.25))
    assert (failed.plan.reason, failed.mode, failed.forecast.quality) == ("the planner has failed", "feedback", "ok")
    assert later.plan.reason.startswith("learning the house")


def test_a_planner_that_fails_does_not_end_the_alarms_that_it_raised(evening, monkeypatch):
    without_gas = {"broken": ["heater0", "heater1"]}
    assert "no_effect:heating" in evening.hours(3, **without_gas)[-1].answer.alarms
    with monkeypatch.context() as patch:
        patch.setattr("greenhouse_edge.house.record.Record.report", lambda *_: 1 / 0)
        evening.hours(0.1, **without_gas)
    assert "no_effect:heating" in evening.hours(0.2, **without_gas)[-1].answer.alarms


def test_the_three_day_average_is_held_by_heating_when_it_is_cheap():
    tables = {
        "control": {"heat_below": 14, "temperature": 27, "humidity": 95, "average": 19},
        "heaters": devices("pipes"),
        "vents": devices("roof"),
        "curtains": devices("energy"),
    }
    glass = LivingHouse(Setting(tables, HouseParameters(heating_minutes=40), mean_celsius=5, poll_minutes=5))
    moments = glass.hours(4 * 24)
    assert fmean(moment.answer.mode == "plan" for moment in moments[-2880:]) > 0.9
    assert fmean(moment.t_in for moment in moments[-4320:]) == pytest.approx(19, abs=0.25)
    assert any("three-day average of 19 °C" in moment.answer.control.reason for moment in moments)
    assert json.loads(moments[-1].answer.plan.model_dump_json())["cost"] is None  # the config gives no prices
