"""Changes to the targets and settings by hand, through the controller's own way in and its saved state."""

import json
import tomllib
from datetime import datetime

import pytest

from greenhouse_edge.config import Config
from greenhouse_edge.messages import Reading
from greenhouse_edge.planning.bounds import GrowersBounds
from greenhouse_edge.services.control_core import Core
from greenhouse_edge.services.control_state import SavedState
from greenhouse_edge.system.clock import SteppedClock, utc
from tests.scenarios.story import FANS, HEATERS, SHADE

FILE = f"""
[site]
name = "house1"
timezone = "UTC"
state_dir = "."
[control]
heat_below = 16
temperature = 26
[[control.periods]]
start = "06:00"
[[control.periods]]
start = "20:00"
temperature = 22
heat_below = 14
[[control.seasons]]
start = "11-01"
end = "02-29"
temperature = 24
{FANS}{HEATERS}{SHADE}"""
SUMMER_DAY, SUMMER_NIGHT, WINTER_DAY = "2026-07-15T12:00Z", "2026-07-15T23:00Z", "2026-12-15T12:00Z"
DAY, NIGHT, WINTER = "period 06:00", "period 20:00", "season 11-01"


class House:
    def __init__(self):
        self.clock = SteppedClock(datetime.fromisoformat(SUMMER_DAY).timestamp())
        self.config = Config.model_validate(tomllib.loads(FILE))
        self.core = Core(self.config, self.clock)

    def set(self, **request):
        return self.core.answer("control/set", json.dumps(request))

    def override(self, **request):
        return self.core.answer("control/override", json.dumps(request))

    def restart(self, file=FILE):
        saved = SavedState.model_validate_json(self.core.saved().model_dump_json())
        self.core = Core(Config.model_validate(tomllib.loads(file)), self.clock)
        self.core.restore(saved)

    def after(self, minutes=1, t_in=20):
        self.clock.advance(60 * minutes)
        self.core.take(Reading(time=utc(self.clock.now()), t_in=t_in, h_in=60))
        return self.core.step(connected=True).decision

    def goal(self, time):
        return self.core.controller.targets.schedule.goal(datetime.fromisoformat(time), 20)

    @property
    def ceilings(self):
        return [self.goal(time).temperature for time in (SUMMER_DAY, SUMMER_NIGHT, WINTER_DAY)]

    @property
    def targets(self):
        return self.core.controller.targets.message(utc(self.clock.now()))


@pytest.fixture
def house():
    return House()


@pytest.mark.parametrize(
    ("place", "ceilings"),
    [
        ("base", [23, 22, 24]),
        (NIGHT, [26, 23, 24]),
        (WINTER, [26, 22, 23]),
        ("now", [23, 22, 23]),
        (None, [23, 23, 23]),
    ],
)
def test_a_change_reaches_its_place_alone_and_survives_a_restart(house, place, ceilings):
    assert house.set(place=place, temperature=23).accepted
    house.restart()
    assert house.ceilings == ceilings
    assert house.set(undo=True).accepted
    assert house.ceilings == [26, 22, 24]
    assert house.set(undo=True).text == "there is no change to undo"


def test_the_latest_word_counts(house):
    house.set(place=NIGHT, temperature=19)
    house.set(temperature=23)
    assert house.ceilings == [23, 23, 23]
    house.set(place=NIGHT, temperature=22)
    assert house.ceilings == [23, 22, 23]
    house.set()
    assert (house.ceilings, house.targets.changes) == ([26, 22, 24], {})


def test_the_message_shows_what_differs_from_the_file_and_what_is_inherited(house):
    reply = house.set(place="base", heat_below=17, vpd=0.4, id="7", by="a test")
    assert (reply.id, reply.by) == ("7", "a test")
    assert reply.text.startswith("Usual targets: “Heat below” was 16 °C, and is now 17 °C; ")
    day = house.targets.places[house.targets.in_force]
    assert (day.name, day.own) == ("From 06:00", [])
    assert day.targets == {"heat_below": 17, "temperature": 26, "vpd": 0.4}
    assert day.in_file == {"heat_below": 16, "temperature": 26, "humidity": 85}
    house.set(place="base", heat_below=16, vpd=None)
    assert house.targets.changes == {}


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"place": NIGHT, "heat_below": 21.5}, "From 20:00: heat_below (21.5) must be at least 1 degree below"),
        ({"place": "base", "heat_below": 23.5}, "1 November to 29 February, from 06:00: heat_below"),
        ({"place": NIGHT, "heat_below": 5}, "must be above frost_limit (8)"),
        ({"place": DAY, "temperature": 34}, "inside frost_limit (8) and heat_limit (35)"),
        ({"place": NIGHT, "average": 18}, "a period has no average"),
        ({"place": "period 21:00", "temperature": 20}, "did you mean 'period 20:00'"),
        ({"undo": True, "temperature": 20}, "undo takes no place"),
    ],
)
def test_a_change_is_checked_like_the_file_and_cannot_move_a_limit(house, request_, cause):
    reply = house.set(**request_)
    assert (reply.accepted, house.targets.changes, house.targets.undos) == (False, {}, 0)
    assert cause in reply.text


def test_a_later_edit_of_the_file_wins_over_a_change_to_the_same_target_only(house):
    house.set(place=NIGHT, temperature=20, heat_below=13)
    house.set(place=WINTER, temperature=21)
    house.restart(FILE.replace("temperature = 22", "temperature = 19").replace('"11-01"', '"11-15"'))
    assert (house.ceilings, house.targets.changes) == ([26, 19, 24], {NIGHT: {"heat_below": 13}})


def test_after_an_edit_of_the_file_only_the_change_that_contradicts_it_is_dropped_and_that_is_said(house):
    house.set(place="base", heat_below=18)
    house.set(place=DAY, temperature=32)
    house.restart(FILE.replace("[control]", "[control]\nheat_limit = 33"))
    assert (house.targets.changes, house.targets.undos) == ({"base": {"heat_below": 18}}, 0)
    assert "heat_limit (33)" in house.targets.dropped[0]


def test_a_change_to_every_period_gives_way_to_the_file_like_any_other(house):
    house.set(temperature=23)
    house.set(place=NIGHT, temperature=None)
    house.restart(FILE.replace("temperature = 24", "temperature = 25"))
    assert house.ceilings == [23, 22, 25]


def test_the_reply_says_what_was_undone_and_when_a_change_has_no_effect(house):
    house.set(place=DAY, temperature=27)
    assert house.set(place="base", temperature=20).text.endswith("is now 20 °C, but every period has its own")
    assert "undone. Usual targets: “Cool above” was 20 °C, and is now 26 °C" in house.set(undo=True).text
    assert house.set(place=DAY, temperature=27).text == "The targets were like that already"


def test_the_planner_sees_a_change_to_a_period_that_is_still_to_come(house):
    house.set(place=NIGHT, temperature=19)
    bounds = GrowersBounds(house.config)
    bounds.follow(house.after().changes)
    assert bounds.goal(int(datetime.fromisoformat(SUMMER_NIGHT).timestamp()), 20).temperature == 19


def test_a_long_setting_of_the_shade_does_not_keep_the_fans_off_for_longer(house):
    assert house.override(extractors=0, minutes=10).text == "Extractors off for 10 minutes"
    assert house.override(curtain=0.5, minutes=720).text == "Shade 50 % drawn for 12 hours"
    asked = house.clock.now()
    house.restart()
    ends = {output: by_hand.until.timestamp() - asked for output, by_hand in house.after().overrides.items()}
    assert ends == {"extractors": 600, "curtain": 43200}
    assert list(house.after(10).overrides) == ["curtain"]


def test_a_setting_that_waits_for_a_limit_is_published_all_the_same(house):
    house.override(extractors=0)
    decision = house.after(t_in=37)
    assert (decision.extractors, decision.rules["extractors"], decision.overrides["extractors"].level) == (1, "heat", 0)
