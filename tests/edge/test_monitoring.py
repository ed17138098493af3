"""The health check, Prometheus, Home Assistant and the schemas, on the real services."""

import csv
import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import ANY

import jinja2
import jsonschema
import pytest
from prometheus_client.parser import text_string_to_metric_families

from greenhouse_bridge.emulator import Emulator
from greenhouse_edge.config import load_config
from greenhouse_edge.messages import Actuators, DeviceState
from greenhouse_edge.monitoring.terminal import status
from greenhouse_edge.schemas import schemas
from greenhouse_edge.services.run import forecast_service
from greenhouse_edge.system.clock import SteppedClock, utc
from tests.parts import NOON, Subscriber, eventually, greenhouse, write_config
from tests.running_site import FAN, NASTY

ROOT = Path(__file__).parents[2]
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
NOT_YET_SENT = ("reply", "forecast_error")
DISCOVERY = "/homeassistant/device/greenhouse_house1/config"


def state_of(site, entity):
    latest = site.subscriber.json("/" + entity["state_topic"])[-1]
    return jinja2.Template(entity["value_template"], undefined=jinja2.StrictUndefined).render(value_json=latest)


def use(site, entity, value=None):
    payload = entity.get("payload_press") or jinja2.Template(entity["command_template"]).render(value=value)
    site.subscriber.client.publish(entity["command_topic"], payload)


def exported(config, name):
    greenhouse("export", "--config", config, "--out", config.parent / "out", check=True)
    return list(csv.reader((config.parent / "out" / name).read_text().splitlines()))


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
    assert [site.get("../site.toml")[0], site.get("", Host="elsewhere.example")[0]] == [404, 403]


def test_a_taken_port_costs_only_the_page(tmp_path, inside, caplog):
    with socket.create_server(("127.0.0.1", 0)) as other:
        config = write_config(tmp_path, 1)
        config.write_text(config.read_text().replace("port = 0", f"port = {other.getsockname()[1]}"))
        with forecast_service(load_config(config), SteppedClock(NOON)) as service:
            service.poll()
            assert (service.display.web.address, caplog.text.count("web.port")) == (None, 1)
            other.close()
            service.poll()
            assert service.display.web.address


def test_home_assistant_gets_working_templates_and_controls(site):
    site.marks(10)
    components = site.subscriber.json(DISCOVERY)[-1]["components"]

    def state(key):
        return state_of(site, components[key])

    states = {key: state(key) for key in components if "state_topic" in components[key] and key not in NOT_YET_SENT}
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
        use(site, components[key], value)
    wanted = {"target_t_in": "22.5", "target_h_in": "70.0", "extractors": "30.0", "curtain": "80.0"}
    eventually(lambda: site.settle() or {key: state(key) for key in wanted} == wanted)
    use(site, components["end_override"])
    eventually(lambda: site.settle() or state("mode") != "override")

    counts = {topic: len(site.subscriber.texts(topic)) for topic in (DISCOVERY, "reading", "control")}
    site.subscriber.client.publish("homeassistant/status", "online")
    eventually(lambda: site.settle() or all(len(site.subscriber.texts(t)) > n for t, n in counts.items()))


def test_home_assistant_changes_one_period_at_a_time_and_shows_what_goes_on(site_with):
    night = "[[control.periods]]\nstart = '06:00'\n[[control.periods]]\nstart = 'sunset+1:00'\ntemperature = 20\n"
    wall = "[[curtains]]\nname = 'wall'\nkind = 'side'\ndialect = 'plain'\ntopic = 'wall'\n"
    site = site_with(FAN + wall + night)
    site.marks(26)
    entities = {entity["name"]: entity for entity in site.subscriber.json(DISCOVERY)[-1]["components"].values()}

    def states(*names):
        return [state_of(site, entities[name]) for name in names]

    def after_using(name, value=None):
        replies = len(site.subscriber.texts("control/reply"))
        use(site, entities[name], value)
        eventually(lambda: site.settle() or len(site.subscriber.texts("control/reply")) > replies)
        return states("From 06:00: Cool above", "From sunset+1:00: Cool above", "Targets differ from the config file")

    assert after_using("Target", 27) == ["27.0", "20.0", "ON"]
    assert after_using("From sunset+1:00: Cool above", 19) == ["27.0", "19.0", "ON"]
    assert after_using("From sunset+1:00: Heat below", 25) == ["27.0", "19.0", "ON"]
    assert states("Last request")[0].startswith("Refused: From sunset+1:00: heat_below (25)")
    assert after_using("Undo the last change of targets") == ["27.0", "20.0", "ON"]
    assert after_using("Back to the scheduled targets") == ["25.0", "20.0", "OFF"]

    assert states("Reason")[0].startswith("cooling to stay under 25.0 °C")
    assert states("Shadow mode", "Override ends") == ["OFF", "None"]
    after_using("Side walls closed for an hour", 100)
    assert states("Set by hand", "Override ends") == ["ON", "2026-06-01T15:10:00Z"]
    assert states("Forecast quality") == [site.subscriber.json("forecast")[-1]["quality"]]
    assert 0 <= float(states("Forecast error at 30 minutes")[0]) < 1.2
    assert "device_class" not in entities["VPD"]


def test_every_fitted_output_is_shown_stored_and_can_be_overridden(site_with, monkeypatch):
    site = site_with(HEATER_AND_ROOF)
    site.marks(1)
    components = site.subscriber.json(DISCOVERY)[-1]["components"]
    for key, value in (("override_roof", 40), ("target_heat_below", 14.5)):
        request = jinja2.Template(components[key]["command_template"]).render(value=value)
        site.subscriber.client.publish(components[key]["command_topic"], request)
    eventually(lambda: site.settle() or site.subscriber.json("control")[-1]["target_heat_below"] == 14.5)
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
    assert "Set by hand: roof vents 40 % open" in site.get("")[1]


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
    for topic in ("reading", "forecast", "score", "control", "actuators", "heartbeat", "targets", "summary"):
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
