"""The status page, the health check, Prometheus, Home Assistant and the schemas, on the real services."""

import csv
import json
import shutil
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import ANY

import jinja2
import jsonschema
import pytest
from playwright.sync_api import expect, sync_playwright
from prometheus_client.parser import text_string_to_metric_families

from greenhouse_bridge.emulator import Emulator
from greenhouse_edge.config import load_config
from greenhouse_edge.messages import Actuators, Alarm, DeviceState
from greenhouse_edge.monitoring.terminal import status
from greenhouse_edge.schemas import schemas
from greenhouse_edge.services.control import control_service
from greenhouse_edge.services.run import forecast_service
from greenhouse_edge.system.clock import SteppedClock, utc
from tests.parts import NOON, Subscriber, eventually, greenhouse, write_config

ROOT = Path(__file__).parents[2]
NASTY = '<img src=x onerror="document.title=1">}}'
FAN = f"[[fans]]\nname = '{NASTY}'\ndialect = 'plain'\ntopic = 'fan'\nstate_topic = 'fan/is'\n"
HEATER_AND_ROOF = """
[control]
heat_below = 16
[[heaters]]
name = "burner"
dialect = "plain"
topic = "burner"
kilowatts = 50
[[vents]]
name = "ridge"
kind = "roof"
dialect = "plain"
topic = "ridge"
"""
DISCOVERY = "/homeassistant/device/greenhouse_house1/config"


class Site:
    def __init__(self, folder, port, console, stack, equipment):
        self.console, self.clock = console, SteppedClock(NOON)
        self.path = write_config(folder, port, equipment)
        config = load_config(self.path)
        self.subscriber = stack.enter_context(Subscriber(port))
        self.control = stack.enter_context(control_service(config, self.clock))
        self.running = stack.enter_context(ExitStack())
        self.run = self.running.enter_context(forecast_service(config, self.clock))
        assert self.run.connection.subscribed.wait(20) and self.control.connection.subscribed.wait(20)

    def settle(self):
        for _ in range(2):
            self.control.step(self.control.connection.receive(0.02))
            self.run.listen(0.02)

    def marks(self, count):
        for _ in range(count):
            self.clock.advance(300)
            self.console.fields |= {"outside_temperature": 25 + (self.clock.now() - NOON) / 1500}
            self.subscriber.client.publish("fan/is", "1")
            self.run.poll()
            self.settle()
        eventually(lambda: self.settle() or self.get("now")[1].count(f"{utc(self.clock.now()):%X}") >= 5)

    def get(self, path, **headers):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(urllib.request.Request(self.run.web.address + path, headers=headers)) as answer:
                return answer.status, answer.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()


@pytest.fixture
def site_with(tmp_path, inside, mosquitto):
    mosquitto.start("allow_anonymous true", "set_tcp_nodelay true")
    with ExitStack() as stack:
        yield lambda equipment: Site(tmp_path, mosquitto.port, inside, stack, equipment)


@pytest.fixture
def site(site_with):
    return site_with(FAN)


def exported(config, name):
    greenhouse("export", "--config", config, "--out", config.parent / "out", check=True)
    return list(csv.reader((config.parent / "out" / name).read_text().splitlines()))


def test_the_page_on_a_phone(site):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    site.marks(25)
    alarm = Alarm(time=utc(NOON), name="heat", active=True, acknowledged=False, text=NASTY)
    site.subscriber.client.publish("greenhouse/house1/alarm", alarm.model_dump_json())
    eventually(lambda: site.run.listen(0.02) or json.loads(site.get("now")[1])["alarms"])
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 360, "height": 700})
        errors, requests = [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(site.run.web.address)
        expect(page.locator("#values")).to_contain_text("30.0 °C")
        expect(page.locator("#why")).to_contain_text("30.0 °C against 25.0 °C")
        expect(page.locator("#score tr")).to_have_count(5)
        expect(page.locator("#warnings")).to_contain_text(NASTY)
        expect(page.locator("#devices")).to_contain_text(NASTY)
        assert page.locator("img").count() == 0
        assert page.locator("#temperature path.inside").get_attribute("d").count("L") == 24
        assert page.locator("#temperature path.band").count() == 1
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

        page.click("#unit")
        expect(page.locator("#values")).to_contain_text("86.0 °F")
        expect(page.locator("#why")).to_contain_text("86.0 °F against 77.0 °F")
        site.clock.advance(1200)
        page.click("#week")
        expect(page.locator("#age")).to_contain_text("STALE")
        expect(page.locator(".stale")).to_have_count(3)
        expect(page.locator("#temperature path.band")).to_have_count(0)
        site.running.close()
        page.click("#day")
        expect(page.locator("#warnings")).to_contain_text("cannot be reached")
    assert errors == []
    assert all(url.startswith(site.run.web.address) for url in requests)


def test_health_and_metrics_follow_the_readings(site):
    def gauges():
        return {f.name: f.samples[0] for f in text_string_to_metric_families(site.get("metrics")[1])}

    assert site.get("health")[0] == 503
    site.marks(1)
    assert site.get("health")[0] == 200
    assert gauges()["greenhouse_t_in_celsius"].value == pytest.approx(25.2, abs=0.05)
    assert gauges()["greenhouse_device_ratio"].labels == {"site": "house1", "device": NASTY}
    site.clock.advance(1200)
    assert site.get("health") == (503, ANY)
    assert all(problem in site.get("health")[1] for problem in ("no recent reading", "controller is silent"))
    assert "greenhouse_t_in_celsius" not in gauges()
    assert [site.get("../site.toml")[0], site.get("now", Host="elsewhere.example")[0]] == [404, 403]


def test_a_taken_port_costs_only_the_page(tmp_path, inside, caplog):
    with socket.create_server(("127.0.0.1", 0)) as other:
        config = write_config(tmp_path, 1)
        config.write_text(config.read_text().replace("port = 0", f"port = {other.getsockname()[1]}"))
        with forecast_service(load_config(config), SteppedClock(NOON)) as service:
            service.poll()
            assert (service.web.address, caplog.text.count("web.port")) == (None, 1)
            other.close()
            service.poll()
            assert service.web.address


def test_home_assistant_gets_working_templates_and_controls(site):
    site.marks(10)
    components = site.subscriber.json(DISCOVERY)[-1]["components"]

    def state(key):
        latest = site.subscriber.json("/" + components[key]["state_topic"])[-1]
        return jinja2.Template(components[key]["value_template"], undefined=jinja2.StrictUndefined).render(
            value_json=latest
        )

    def use(key, value=None):
        entity = components[key]
        payload = entity.get("payload_press") or jinja2.Template(entity["command_template"]).render(value=value)
        site.subscriber.client.publish(entity["command_topic"], payload)

    states = {key: state(key) for key in components if "state_topic" in components[key]}
    assert (states["t_in"], states["alarm_heat"], states["target_t_in"]) == ("27.0", "OFF", "25.0")
    assert float(states["t_in_30"]) > 26
    assert [value for key, value in states.items() if key.startswith("device")] == ["100.0"]
    assert len({entity["unique_id"] for entity in components.values()}) == len(components)

    for key, value in (
        ("target_t_in", 22.5),
        ("target_h_in", 70),
        ("override_extractors", 30),
        ("override_curtain", 80),
    ):
        use(key, value)
    wanted = {"target_t_in": "22.5", "target_h_in": "70.0", "extractors": "30.0", "curtain": "80.0"}
    eventually(lambda: site.settle() or {key: state(key) for key in wanted} == wanted)
    use("end_override")
    eventually(lambda: site.settle() or state("mode") != "override")

    counts = {topic: len(site.subscriber.texts(topic)) for topic in (DISCOVERY, "reading", "control")}
    site.subscriber.client.publish("homeassistant/status", "online")
    eventually(lambda: site.settle() or all(len(site.subscriber.texts(t)) > n for t, n in counts.items()))


def test_every_fitted_output_is_shown_stored_and_can_be_overridden(site_with, monkeypatch):
    site = site_with(HEATER_AND_ROOF)
    site.marks(1)
    components = site.subscriber.json(DISCOVERY)[-1]["components"]
    for key, value in (("override_roof", 40), ("target_heat_below", 14.5)):
        request = jinja2.Template(components[key]["command_template"]).render(value=value)
        site.subscriber.client.publish(components[key]["command_topic"], request)
    eventually(lambda: site.settle() or json.loads(site.get("now")[1])["control"]["target_heat_below"] == 14.5)
    site.marks(2)

    decision = site.subscriber.json("control")[-1]
    keys = ("roof", "heating", "target_heat_below")
    states = [jinja2.Template(components[key]["value_template"]).render(value_json=decision) for key in keys]
    assert states == ["40.0", "0.0", "14.5"]
    assert json.loads(components["roof"]["json_attributes_template"]) == {"100 % is": "open"}
    assert "pad" not in components
    assert 'greenhouse_demand_ratio{output="roof",site="house1"} 0.4' in site.get("metrics")[1]

    header, *_, last = exported(site.path, "commands.csv")
    released = ["time", "mode", "extractors", "curtain", "side_curtain", "target_t_in", "target_h_in"]
    assert header == [*released, "target_heat_below", "roof", "heating"]
    assert last[-3:] == ["14.5", "0.4", "0.0"]

    monkeypatch.setattr("greenhouse_edge.monitoring.terminal.Clock", lambda: site.clock)
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(status, load_config(site.path))
        eventually(lambda: site.settle() or asked.done())
    text, _ = asked.result()
    assert all(part in text for part in ("Roof vents 40% open (override)", "Heating 0% on", "heat below 14.5 °C"))

    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto(site.run.web.address)
        expect(page.locator("#outputs tr", has_text="Roof vents")).to_have_text("Roof vents40 %openoverride")
        expect(page.locator("#demands-legend")).to_contain_text("Heating on")
        expect(page.locator("#demands path")).to_have_count(5)


def test_short_runs_silences_and_the_last_minutes_of_devices_are_stored(tmp_path, inside, mosquitto):
    mosquitto.start("allow_anonymous true", "set_tcp_nodelay true")
    path, clock = write_config(tmp_path, mosquitto.port), SteppedClock(NOON)
    with Subscriber(mosquitto.port) as controller, forecast_service(load_config(path), clock) as run:
        assert run.connection.subscribed.wait(20)

        def tell(seconds, commanded, reported):
            clock.advance(NOON + seconds - clock.now())
            fog = DeviceState(commanded=commanded, reported=reported, following=None)
            times = {"time": utc(clock.now()), "valid_until": utc(clock.now() + 90)}
            message = Actuators(**times, vent=None, curtain=None, devices={"fog, north": fog})
            controller.client.publish("greenhouse/house1/actuators", message.model_dump_json())
            inbox = run.connection.inbox
            eventually(lambda: any(arrived.topic.endswith("actuators") for arrived in inbox.queue.copy()))
            run.listen(0)

        for told in ((10, 0, 0), (40, 0, 0), (60, 1, 0), (62, 1, 1), (90, 0, 0), (120, 0, 0)):
            tell(*told)
        clock.advance(180)
        run.poll()
        tell(330, 0.5, None)
    assert [[time[11:19], *rest] for time, *rest in exported(path, "devices.csv")[1:]] == [
        ["13:00:10", "fog, north", "0.0", "0.0"],
        ["13:01:00", "fog, north", "1.0", "0.0"],
        ["13:01:02", "fog, north", "1.0", "1.0"],
        ["13:01:30", "fog, north", "0.0", "0.0"],
        ["13:03:30", "fog, north", "", ""],
        ["13:05:30", "fog, north", "0.5", ""],
    ]


def test_the_fields_metrics_and_entities_of_release_0_1_are_all_there(site_with, tmp_path):
    released = json.loads((ROOT / "tests/released/published.json").read_text())
    weather = {"outside_temperature": 18, "outside_humidity": 60, "wind": 2, "radiation": 500, "rain": 0}
    with Emulator(tmp_path / "outside", weather) as outside:
        site = site_with(f'[stations.outside]\nport = "{outside.path}"\n' + FAN.replace(NASTY, "east"))
        site.marks(26)

    def fields(message):
        inner = {key: value[0] if key == "horizons" else value for key, value in message.items()}
        nested = {f"{key}.{name}" for key, value in inner.items() if isinstance(value, dict) for name in fields(value)}
        return message.keys() | nested

    for topic, message in released["messages"].items():
        assert fields(message) <= fields(site.subscriber.json(topic)[-1])
    metrics = {line.rpartition(" ")[0] for line in site.get("metrics")[1].splitlines()}
    assert {name for name in released["metrics"] if not name.startswith("greenhouse_alarm")} <= metrics
    components = site.subscriber.json(DISCOVERY)[-1]["components"]
    for key, entity in released["entities"].items():
        # A VPD is no longer a "pressure", and the side walls' names now say which way they run.
        changed = "device_class" if key.startswith("vpd") else "name" if key.endswith("side_curtain") else None
        assert {name: value for name, value in entity.items() if name != changed}.items() <= components[key].items()
    assert components["rain"]["device_class"] == "precipitation_intensity"


def test_an_entity_that_left_the_config_is_removed(site, tmp_path, mosquitto):
    gone = next(key for key in eventually(lambda: site.subscriber.json(DISCOVERY))[-1]["components"] if "device" in key)
    site.running.close()
    with forecast_service(load_config(write_config(tmp_path, mosquitto.port)), site.clock) as service:

        def sent():
            service.listen(0.02)
            return [config["components"].get(gone) for config in site.subscriber.json(DISCOVERY)]

        eventually(lambda: sent()[-2:] == [{"platform": "sensor"}, None])


def test_the_schemas_are_current_and_real_messages_fit_them(site):
    assert {path.name: path.read_text() for path in (ROOT / "docs/schemas").iterdir()} == schemas()
    site.marks(25)
    for topic in ("reading", "forecast", "score", "control", "actuators", "heartbeat"):
        jsonschema.validate(site.subscriber.json(topic)[-1], json.loads(schemas()[f"{topic}.json"]))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"extractors": 2}, json.loads(schemas()["control-override.json"]))


def test_the_example_subscriber(tmp_path, inside, mosquitto, start):
    mosquitto.start()
    start("run", "--config", write_config(tmp_path, mosquitto.port))
    command = [sys.executable, ROOT / "examples/subscriber.py", "127.0.0.1", str(mosquitto.port)]
    with (tmp_path / "printed").open("w") as out, subprocess.Popen(command, stdout=out) as example:
        with Subscriber(mosquitto.port) as other:
            for _ in range(150):
                other.client.publish("greenhouse/house1/refresh").wait_for_publish()
                if (tmp_path / "printed").read_text():
                    break
                time.sleep(0.2)
        example.kill()
    assert (tmp_path / "printed").read_text().startswith("greenhouse/house1/forecast filling 30.0")
