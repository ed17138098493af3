"""The controller holds the band whatever a plan says."""

from datetime import timedelta
from itertools import pairwise

import pytest

from greenhouse_edge.actuators.stand_in import StandIn
from greenhouse_edge.config import Config
from greenhouse_edge.messages import Plan, PlanStep, Reading
from greenhouse_edge.services.control_core import Core
from greenhouse_edge.system.clock import SteppedClock, utc
from tests.parts import NOON
from tests.scenarios.living_house import devices, named

SITE = {"name": "house1", "timezone": "UTC", "state_dir": "."}
EQUIPMENT = {"fans": named("fan", devices("variable")), "heaters": named("heater", devices("variable"))}
IDLE = {"extractors": 0, "heating": 0}


class House:
    """Left alone, its air goes to `unaided`. Heating adds up to 20 °C, and fans take off up to 15."""

    def __init__(self, unaided, t_in=20.0, equipment=EQUIPMENT, **control):
        config = Config.model_validate({"site": SITE, "control": {"heat_below": 16} | control} | equipment)
        self.clock, self.unaided, self.t_in = SteppedClock(NOON), unaided, t_in
        self.core = Core(config, self.clock, {device.name: StandIn(device.drive) for device in config.devices})

    def minute(self, levels=None, off_by=0.0, late=0, valid=150, **reading):
        now = utc(self.clock.now())
        self.core.take(Reading(**{"time": now, "t_in": self.t_in, "h_in": 60, "t_out": 18} | reading))
        if levels is not None:
            issued, expected = now - timedelta(seconds=late), self.t_in + off_by
            self.core.take(
                Plan(
                    issued_at=issued,
                    valid_until=issued + timedelta(seconds=valid),
                    reason="as it likes",
                    steps=[PlanStep(minutes=360, levels=levels, t_in=expected, h_in=60)],
                    t_in=expected,
                    blind="t_in" in reading,
                )
            )
        for _ in range(12):
            self.core.step(connected=True)
            self.clock.advance(5)
        orders = {name: state.commanded for name, state in self.core.drives.states(self.clock.monotonic()).items()}
        self.t_in += (self.unaided + 20 * orders.get("heater0", 0) - 15 * orders.get("fan0", 0) - self.t_in) / 15
        return self.core.decision


def test_a_sound_plan_is_followed_to_the_letter():
    house = House(unaided=14)
    decision = [house.minute(IDLE | {"heating": 0.3}) for _ in range(30)][-1]
    assert (decision.mode, decision.levels["heating"], decision.reason) == ("plan", 0.3, "as it likes")


@pytest.mark.parametrize(
    ("unaided", "levels"),
    [(6, IDLE), (6, IDLE | {"extractors": 1}), (33, IDLE), (33, IDLE | {"heating": 1}), (20, IDLE | {"heating": 1})],
)
def test_a_plan_that_does_the_wrong_thing_cannot_lose_the_band(unaided, levels):
    house, outside_the_band = House(unaided), []
    for _ in range(240):
        house.minute(levels)
        outside_the_band.append(max(16 - house.t_in, house.t_in - 25, 0))
    assert max(outside_the_band[60:]) < 3
    assert sum(outside_the_band[60:]) / 180 < 0.8


@pytest.mark.parametrize(
    "plan",
    [
        {"levels": IDLE, "off_by": 8},
        {"levels": IDLE, "late": 200},
        {"levels": IDLE, "late": -600},
        {"levels": {"roof": 1}},
        {"levels": {"lamps": 1}},
    ],
)
def test_an_absurd_or_late_plan_leaves_plain_feedback(plan):
    planned, plain = House(unaided=10), House(unaided=10)
    for _ in range(20):
        assert planned.minute(**plan).levels == plain.minute().levels


def test_the_grower_is_told_why_a_plan_is_not_followed():
    house = House(unaided=20)
    assert house.minute(IDLE, off_by=8).reason.endswith("set aside for a while, because it disagreed with the sensor")
    assert [house.minute() for _ in range(25)][-1].reason.endswith("the plan is late")


@pytest.mark.parametrize(
    ("control", "t_out", "fans"),
    [({}, 10, 0.3), ({"drying_limit": 0}, 10, 0), ({}, -3, 0), ({"drying_above": 22}, 10, 0)],
)
def test_a_plan_dries_an_unheated_house_only_as_feedback_may(control, t_out, fans):
    house = House(unaided=24, equipment={"fans": EQUIPMENT["fans"]}, **control)
    decision = house.minute({"extractors": 0.3}, t_out=t_out)
    assert (decision.mode, decision.extractors) == ("plan", fans)
    assert (decision.room["extractors"].most > 0) == bool(fans)


def test_an_outside_sensor_that_reads_too_warm_cannot_have_a_cold_house_aired_all_night():
    house = House(unaided=15, t_in=15, equipment={"fans": EQUIPMENT["fans"]})
    modes = [house.minute({"extractors": 0.3}, t_out=22).mode for _ in range(480)]
    assert modes[0] == "plan"
    assert modes.count("plan") < 90


def test_planning_can_be_turned_off():
    assert House(unaided=20, plan=False).minute(IDLE).mode == "feedback"


def test_when_plans_stop_feedback_takes_over_without_a_bump_whatever_their_validity():
    house = House(unaided=9, t_in=17)
    decisions = [house.minute(IDLE | {"heating": 0.4}, valid=86400) for _ in range(40)]
    decisions += [house.minute() for _ in range(20)]
    assert [decisions[minute].mode for minute in (39, 47)] == ["plan", "feedback"]
    assert max(abs(a.levels["heating"] - b.levels["heating"]) for a, b in pairwise(decisions)) < 0.1


def test_a_plan_that_comes_and_goes_does_not_cost_feedback_its_integral():
    house = House(unaided=5)
    before = [house.minute() for _ in range(150)][-1].levels["heating"]
    assert house.minute(IDLE | {"heating": before}).mode == "plan"
    assert min(house.minute().levels["heating"] for _ in range(20)) > before - 0.05


def test_no_plan_is_blamed_for_cold_that_nothing_could_prevent():
    house = House(unaided=-8, t_in=12)
    assert {house.minute(IDLE | {"heating": 1}).mode for _ in range(30)} == {"plan"}


def test_a_blind_plan_that_contradicts_the_evidence_is_not_followed():
    house = House(unaided=20)
    house.clock.advance(12 * 3600)  # a mild night
    house.minute()
    decision = [house.minute(IDLE | {"heating": 1}, t_in=None) for _ in range(15)][-1]
    assert decision.levels["heating"] == 0
    decision = [house.minute(IDLE, t_in=None) for _ in range(25)][-1]
    assert decision.reason.endswith("going by the house model: as it likes")
