"""Sensors over MQTT, with the examples of docs/inputs.md."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from greenhouse_edge.broker.connection import Received
from greenhouse_edge.config import Config
from greenhouse_edge.forecast.pipeline import Pipeline
from greenhouse_edge.services.control_core import Core
from greenhouse_edge.services.sequence import follow_poll
from greenhouse_edge.sources.readings import Readings
from greenhouse_edge.sources.source import Poll
from greenhouse_edge.sources.topics import TopicInputs
from greenhouse_edge.system.clock import SteppedClock, utc
from tests.parts import NOON

PAGE = (Path(__file__).parents[2] / "docs/inputs.md").read_text()
EXAMPLES = dict(re.findall(r"^## (.+)\n(?s:.*?)```toml\n((?s:.*?))```", PAGE, re.MULTILINE))
SITE = {"name": "house1", "timezone": "UTC", "state_dir": "."}
DAY = 86400


class Sender:
    def __init__(self, example):
        given = tomllib.loads(EXAMPLES[example])
        station = {} if "t_in" in given["inputs"] else {"stations": {"inside": {"port": "none"}}}
        self.config, self.clock = Config.model_validate({"site": SITE} | given | station), SteppedClock(NOON)
        self.source = TopicInputs(self.config.inputs, self.clock)

    def says(self, retained=False, **fields):
        [topic] = self.source.topics
        self.source.hear(Received(topic, json.dumps(fields).encode(), retained))
        return self.poll()

    def poll(self):
        poll = Poll(self.clock.now())
        self.source.add_to(poll)
        return poll


def zigbee(seconds_ago=0):
    return {"battery": 90, "humidity": 70.5, "last_seen": utc(NOON - seconds_ago).isoformat(), "temperature": 21.3}


def weewx(time=NOON, system=17, t_out=15, wind=2):
    fields = {"dateTime": time, "usUnits": system, "outTemp": t_out, "outHumidity": 80, "windSpeed": wind}
    return {name: str(float(value)) for name, value in fields.items()}  # it sends every number as text


@pytest.mark.parametrize(
    ("example", "fields", "values"),
    [
        ("Zigbee2MQTT", zigbee(), {"t_in": 21.3, "h_in": 70.5}),
        ("Zigbee2MQTT", zigbee() | {"last_seen": 1000 * NOON}, {"t_in": 21.3, "h_in": 70.5}),
        ("weewx", weewx(), {"t_out": 15, "h_out": 80, "wind": 2}),
        ("weewx", weewx(system=1, t_out=59, wind=4.474), {"t_out": 15, "h_out": 80, "wind": 2}),
        ("weewx", weewx(system=16, wind=7.2), {"t_out": 15, "h_out": 80, "wind": 2}),
        (
            "ecowitt2mqtt",
            {"temp": 10.0, "temp1": 25.0, "humidity1": 70.0, "windspeed": 7.2, "solarradiation": 410.5, "runtime": 5.0},
            {"t_in": 25, "h_in": 70, "t_out": 10, "wind": 2, "radiation": 410.5},
        ),
        ("Another house", {"schema_version": 1, "time": utc(NOON).isoformat(), "t_out": 8}, {"t_out": 8}),
        ("Another house", {"t_out": 50, "unit": "°F", "time": 12345}, {"t_out": 10}),
        ("Another house", {"t_out": 50, "unit": "degF"}, {"t_out": 10}),
        ("Zigbee2MQTT", {"temperature": 50, "humidity": 70, "unit": "Fahrenheit"}, {"t_in": 10, "h_in": 70}),
    ],
)
def test_each_example_reads_its_senders_messages_in_their_own_units(example, fields, values):
    assert Sender(example).says(**fields).inputs == pytest.approx(values, abs=0.001)


@pytest.mark.parametrize(
    ("example", "fields", "cause"),
    [
        ("Zigbee2MQTT", zigbee(2 * DAY), "has an old time"),
        ("weewx", weewx(0), "has an old time|no real time"),
        ("weewx", weewx(NOON + 365 * DAY), "in the future"),
        ("weewx", weewx(system=3), "usUnits"),
        ("Another house", {"t_out": 283, "unit": "K"}, "is in 'K', which is none of C, F"),
        ("Zigbee2MQTT", {"temp": 21, "battery": 90}, "has no field 'temperature', but it has temp, battery"),
    ],
)
def test_a_message_that_cannot_be_used_gives_no_value_and_the_cause(example, fields, cause):
    poll = Sender(example).says(**fields)
    assert poll.inputs == {}
    assert re.search(cause, next(iter(poll.input_states.values())).problem)


def test_a_retained_value_is_used_for_what_is_left_of_its_time():
    sender = Sender("Zigbee2MQTT")
    assert sender.says(retained=True, temperature=21).inputs == {}
    assert sender.says(retained=True, **zigbee(200)).inputs["t_in"] == 21.3
    sender.clock.advance(101)
    assert sender.poll().inputs == {}


def test_a_retained_value_is_not_used_while_our_clock_may_have_stood_still():
    sender = Sender("Zigbee2MQTT")
    sender.clock.trusted = False
    assert sender.says(retained=True, **zigbee(10)).inputs == {}


def test_a_pi_whose_clock_is_behind_after_a_power_cut_still_hears_a_live_sender():
    sender = Sender("weewx")
    sender.clock.trusted = False
    assert [bool(sender.says(**weewx(NOON + DAY + later)).inputs) for later in (0, 60)] == [False, True]


def test_a_sensor_that_reports_every_50_minutes_has_one_alarm_that_names_the_cure(model):
    sender, told = Sender("Zigbee2MQTT"), []
    core, readings, pipeline = Core(sender.config, sender.clock), Readings({}, {}), Pipeline(model, None)
    for minute in range(300):
        reports = minute % 50 == 0 or minute > 240
        poll = sender.says(temperature=20 + minute / 100, humidity=60 + minute % 7) if reports else sender.poll()
        follow_poll(poll, readings, pipeline, lambda message: message.topic == "reading" and core.take(message))
        told += [alarm for alarm in core.step(connected=True).alarms if alarm.name == "stale_sensor:t_in"]
        sender.clock.advance(60)
    *standing, end = told
    assert ({alarm.active for alarm in standing}, end.active) == ({True}, False)
    assert "50 minutes apart, but each counts for only 5 minutes; make it report more often" in standing[1].text
