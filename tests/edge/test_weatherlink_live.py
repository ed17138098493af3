"""`run`, `replay`, `init` and `doctor` with a WeatherLink Live, and the whole way from it to a Shelly."""

import itertools
import re
from contextlib import ExitStack

import pytest

from greenhouse_edge.config import load_config
from greenhouse_edge.messages import Reading
from greenhouse_edge.services.replay import replay
from greenhouse_edge.services.run import forecast_service
from greenhouse_edge.sources import live_boxes
from greenhouse_edge.system.clock import SteppedClock
from greenhouse_edge.system.errors import UserError
from tests.devices.house import device_setup, fans
from tests.devices.shelly import Shelly
from tests.parts import NOON, Subscriber, eventually, greenhouse, write_config
from tests.weatherlink_live import WeatherLinkLive

NOTHING = (None, None)


def config_for(box, folder, port=1, *more):
    path = write_config(folder, port, *more)
    path.write_text(re.sub(r"\[stations.inside\]\nport = .*\n", box.stations, path.read_text()))
    return path


class Site:
    def __init__(self, folder, stack):
        self.clock, self.log = SteppedClock(NOON), folder / "serial.jsonl"
        self.box = stack.enter_context(WeatherLinkLive(self.clock.now))
        config = load_config(config_for(self.box, folder))
        self.run, self.readings = stack.enter_context(forecast_service(config, self.clock, self.log)), []

    def poll(self):
        self.clock.advance(60)
        self.run.poll()
        self.readings.append(self.run.latest.get(Reading))
        return self.readings[-1]

    def temperatures(self):
        reading = self.poll()
        return reading.t_in, reading.t_out


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setattr("greenhouse_bridge.davis.live.ANSWER_SECONDS", 1)
    monkeypatch.setattr("greenhouse_edge.sources.live_boxes.RETRY_AFTER_SECONDS", 0)
    with ExitStack() as stack:
        yield Site(tmp_path, stack)


def test_one_request_gives_both_suites_in_our_units(site):
    site.box.suites[1]["trans_battery_flag"] = 1
    reading = site.poll()
    inside, outside = {"t_in": 25, "h_in": 70.2}, {"t_out": 10, "h_out": 88, "wind": 2.24, "radiation": 410}
    assert reading.live_values == inside | outside | {"gust": 4.47, "rain": 3}
    assert [station.transmitter_battery_low for station in reading.stations.values()] == [False, True]
    assert site.box.requests == 1


@pytest.mark.parametrize("state", [2, None])
def test_the_last_values_of_a_lost_transmitter_are_not_passed_on(site, state):
    site.poll()
    site.box.suites[2]["rx_state"] = state
    assert site.temperatures() == (None, 10)
    assert "battery and reception" in site.readings[-1].stations["inside"].problem
    site.box.suites[2]["rx_state"] = 1
    assert site.temperatures() == (25, 10)


@pytest.mark.parametrize(
    ("faults", "cause"),
    [
        (["hangs"], "does not answer"),
        (["trickles"], "does not answer"),
        (["empty", "empty"], "any other program"),
        (["<html>A printer</html>"], "not a WeatherLink Live"),
        (['{"data": null, "error": {"code": 409, "message": "busy"}}'], "not a WeatherLink Live"),
        (['{"data": {"ts": 1, "conditions": [{"data_structure_type": 1, "txid": 2, "temp": "hot"}]}}'], "damaged"),
        (['{"data": {"ts": 1, "conditions": []}}'], "has no transmitter 2"),
        (["[" * 100_000], "damaged"),
    ],
    ids=range(8),
)
def test_a_hung_box_or_a_wrong_reply_gives_missing_values_and_the_cause(site, faults, cause):
    site.poll()
    site.box.faults += faults
    assert site.temperatures() == NOTHING
    assert cause in site.readings[-1].stations["inside"].problem
    assert site.temperatures() == (25, 10)


def test_a_box_that_is_busy_once_loses_no_reading(site):
    site.box.faults = ["empty"]
    assert site.temperatures() == (25, 10)


def test_a_box_whose_clock_stands_still_is_not_believed_but_one_whose_clock_is_only_wrong_is(site):
    site.box.clock = lambda: NOON - 86400
    assert [site.temperatures() for _ in range(2)] == [NOTHING] * 2
    site.box.clock = lambda: site.clock.now() - 86400
    assert site.temperatures() == (25, 10)


def test_a_recording_replays_to_the_same_readings_faults_included(site, model):
    for faults in ([], ["<html>"], ["empty", "empty"], []):
        site.box.faults += faults
        site.poll()
    assert [message for message in replay(site.log, model) if message.topic == "reading"] == site.readings


def test_init_offers_it_and_doctor_checks_it(tmp_path, mosquitto):
    mosquitto.start()
    path = tmp_path / "a.toml"
    with WeatherLinkLive() as box:
        said = greenhouse("init", "--config", path, "--host", f"http://{box.host}/", input="2\n1\n\n\n\n", check=True)
        assert "transmitter 2\n   its sensor suite: 25.0 °C, 70 %" in said.stdout
        assert load_config(path).stations.transmitters == {"inside": (box.host, 2), "outside": (box.host, 1)}
        path.write_text(path.read_text().replace("port = 1883", f"port = {mosquitto.port}"))
        box.suites[1]["rx_state"] = 2
        said = greenhouse("doctor", "--config", path).stdout
    assert "ok    inside station: t_in 25, h_in 70.2" in said
    assert re.search("FAIL  outside station: .*battery and reception", said)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("transmitter = 2\n", "", "`host` and `transmitter`"),
        ("transmitter = 2", "transmitter = 1", "the same transmitter"),
        ('host = "127.0.0.1:', 'host = "a b:', "such as 192.168.1.30"),
        ("transmitter = 2", 'transmitter = 2\nfields.t_in = "extra_temperature_1"', "has no extra_temperature_1"),
    ],
)
def test_a_mistake_in_its_config_is_named(tmp_path, old, new, cause):
    with WeatherLinkLive() as box:
        path = config_for(box, tmp_path)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(UserError, match=cause):
        load_config(path)


def test_a_hot_house_goes_from_a_weatherlink_live_to_a_shellys_relay(tmp_path, mosquitto, start):
    mosquitto.start()
    with WeatherLinkLive() as box, Subscriber(mosquitto.port) as heard:
        box.suites[2]["temp"] = 91.4
        config = config_for(box, tmp_path, mosquitto.port, fans("shelly", 1))
        shelly = Shelly(mosquitto.port, device_setup(config, "--broker", "pi.example").stdout)
        shelly.power_on()
        for role in ("control", "run"):
            start(role, "--config", config)

        def its_state():
            shelly.client.loop(0.05)
            states = [actuators["devices"]["board1"] for actuators in heard.json("actuators")]
            return next((state for state in states if state["following"] and state["safe"] is not None), None)

        assert (eventually(its_state)["reported"], shelly.running) == (1, [1])
        assert eventually(lambda: heard.json("forecast"))[0]["horizons"][0]["t_in"] == 33
        shelly.disconnect()


def test_a_single_check_tells_a_hung_box_from_one_with_a_wrong_clock(monkeypatch):
    monkeypatch.setattr(live_boxes, "TICK_SECONDS", 0)
    with WeatherLinkLive(clock=lambda: 1000) as hung, WeatherLinkLive(clock=itertools.count(1000).__next__) as running:
        assert live_boxes.conditions_of_running_box(hung.host, now=90_000) == live_boxes.STANDS_STILL
        assert live_boxes.conditions_of_running_box(running.host, now=90_000).ts == 1001
