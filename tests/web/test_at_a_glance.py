"""What the first view says, and that it says "All is well" only when it is."""

import itertools
from contextlib import ExitStack

import pytest
import requests

from greenhouse_training.demo.rig import Rig
from greenhouse_training.demo.worlds import SimulatedHouse
from tests.parts import eventually
from tests.running_site import text_of
from tests.scenarios.story import device


def test_under_a_plan_it_says_why_what_is_coming_and_how_far_to_trust_that():
    with ExitStack() as stack:
        rig, browser = Rig(SimulatedHouse(), stack), stack.enter_context(requests.Session())
        *_, last = itertools.islice(rig.minutes(), 150)
        browser.trust_env = False
        html = browser.post(rig.page + "login", {"password": rig.password}).text
        history = browser.get(rig.page + "history").text
    text = text_of(html)
    assert last.decision.mode == "plan"
    assert all(part in text for part in ("All is well", "has lately been off by", "will cost about"))
    assert last.plan.reason[1:12] in text
    assert "% planned" in html and "Planned 30 minutes before" in history


@pytest.mark.parametrize(
    ("settings", "t_in", "headline"),
    [
        ("", 24, "All is well"),
        ("", 30, "Warmer than your target"),
        ("[control]\nheat_below = 18", 14, "Colder than your target"),
        ("", 36, "Too hot"),
        ("[control]\nshadow = true\n" + device("fans", "east"), 24, "Shadow mode: nothing is switched"),
    ],
)
def test_the_headline(site_with, settings, t_in, headline):
    site = site_with(settings)
    site.minutes(1, t_in)
    assert f"<title>{headline} ·" in site.get("")[1]
    assert "too early to trust" in site.text("")
    assert eventually(lambda: site.subscriber.json("summary")[-1]["headline"] == headline)


def test_a_house_that_is_watched_elsewhere_is_not_well_at_its_limit(site_with):
    site = site_with("[alarms]\nwatched_elsewhere = true")
    site.console.fields |= {"outside_temperature": 44}
    site.run.poll()
    assert "<title>Too hot" in site.get("")[1]


def test_it_says_which_rule_moves_each_thing_and_what_waits(site_with):
    site = site_with(device("fans", "east") + device("heaters", "burner") + device("coolers", "pad", 'kind = "pad"'))
    site.minutes(1, 37)
    token = site.log_in()
    already_so = site.post("manual", token=token, output="heating", level=0, minutes=15).text
    held = site.post("manual", token=token, output="heating", level=1, minutes=15).text
    assert "must wait" not in already_so
    assert "Heating on for 15 minutes. Heating must wait, because the heat limit comes first" in held
    assert all(
        part in site.text("") for part in ("Decided by the heat limit", "east: does not report, but should be on")
    )


def test_a_request_that_is_not_answered_or_not_saved_says_so(site, monkeypatch):
    site.marks(1)
    token = site.log_in()
    monkeypatch.setattr("greenhouse_edge.web.asking.WAIT_SECONDS", 0)
    waiting = site.browser.post(site.address + "manual", {"token": token, "output": "extractors", "level": 0})
    assert "Waiting for the controller" in waiting.text
    monkeypatch.setattr("greenhouse_edge.web.asking.PATIENCE_SECONDS", 0)
    assert "has not answered" in site.browser.get(waiting.url).text

    (state := site.config.site.state_dir / "control.json").unlink()
    state.symlink_to("/dev/full")
    eventually(lambda: site.settle() or "It could not be saved" in site.browser.get(waiting.url).text)


def test_a_message_with_an_impossible_time_breaks_no_view(site):
    site.marks(1)
    reply = '{"time": "9999-12-31T23:59:59-12:00", "of": "control/set", "accepted": true, "text": "from far away"}'
    site.subscriber.client.publish("greenhouse/house1/control/reply", reply)
    eventually(lambda: site.settle() or "13:05 From far away" in site.text("log"))
