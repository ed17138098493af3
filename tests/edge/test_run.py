"""The forecast service between pseudo-terminals and a broker."""

import json
import os
import signal
import socket
import subprocess
import sys

import pytest

from greenhouse_bridge.emulator import Emulator
from greenhouse_edge.climate.variables import FORECAST_COLUMNS
from greenhouse_edge.config import load_config
from greenhouse_edge.forecast.model import SHIPPED_MODEL, Model
from greenhouse_edge.forecast.pipeline import Pipeline
from greenhouse_edge.importing.reader import read_history
from greenhouse_edge.messages import Reading
from greenhouse_edge.services.replay import replay
from greenhouse_edge.services.run import forecast_service
from greenhouse_edge.system.clock import SteppedClock, utc
from greenhouse_training.demo.broker import embedded_broker, free_port
from greenhouse_training.learning.export import export, load_network
from tests.parts import NOON, Subscriber, eventually, greenhouse, write_config


@pytest.fixture
def port():
    with embedded_broker() as port:
        yield port


def run(path, clock, polls, before_poll=lambda _: None, record=None):
    """Poll every 5 minutes. Return the readings and forecasts that a subscriber got."""
    config = load_config(path)
    with Subscriber(config.mqtt.port) as subscriber, forecast_service(config, clock, record) as service:
        assert service.connection.subscribed.wait(20)
        for number in range(polls):
            before_poll(number)
            while service.do_chores():
                pass
            service.poll()
            clock.advance(300)
        service.connection.send("end", "")
        eventually(lambda: subscriber.texts("/end"))
    return subscriber.json("reading"), subscriber.json("forecast")


def test_both_services_as_processes(tmp_path, inside, broker_port, start):
    config = write_config(tmp_path, broker_port)
    with Subscriber(broker_port) as subscriber:
        service = start("run", "--config", config)
        reading = eventually(lambda: subscriber.json("reading"))[0]
        assert (reading["t_in"], reading["h_in"], reading["t_out"], reading["schema_version"]) == (30, 70, None, 1)
        forecast = eventually(lambda: subscriber.json("forecast"))[0]
        assert (forecast["quality"], len(forecast["horizons"])) == ("filling", 12)

        control = start("control", "--config", config)
        decision = eventually(lambda: subscriber.json("control"))[0]
        assert decision["mode"] == "feedback"
        assert decision["extractors"] > 0.5

        assert "already running" in greenhouse("run", "--config", config).stderr
        control.send_signal(signal.SIGTERM)
        assert control.wait(20) == 0
        service.kill()
        eventually(lambda: subscriber.texts("status")[-1] == subscriber.texts("control/status")[-1] == "offline")


@pytest.mark.parametrize("role", ["run", "control"])
def test_systemd_hears_readiness_without_console_or_broker(tmp_path, start, role):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0{tmp_path}")
        manager.settimeout(30)
        config = write_config(tmp_path, free_port())
        service = start(role, "--config", config, env=os.environ | {"NOTIFY_SOCKET": f"@{tmp_path}"})
        assert [manager.recv(99), manager.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
        service.terminate()
        eventually(lambda: manager.recv(99) == b"STOPPING=1")
    assert service.wait(20) == 0


def test_an_absent_console_and_broker_are_each_named_once_and_retried(tmp_path, mosquitto, start):
    config = write_config(tmp_path, mosquitto.port)
    config.write_text(config.read_text().replace("[web]", "poll_seconds = 10\n[web]"))
    service = start("run", "--config", config)
    eventually(lambda: "cannot connect" in service.log.read_text() and "does not exist" in service.log.read_text())
    mosquitto.start()
    with Emulator(tmp_path / "inside", {"outside_temperature": 25}), Subscriber(mosquitto.port) as subscriber:
        eventually(lambda: any(reading["t_in"] == 25 for reading in subscriber.json("reading")))
    assert service.log.read_text().count("does not exist") == service.log.read_text().count("cannot connect") == 1


def test_each_console_fails_on_its_own_and_the_log_replays_it(tmp_path, inside, port, impatient, model):
    def faults(number):
        inside.fields |= {"outside_temperature": 20 + number / 2}
        inside.in_setup = number == 11
        if number in (3, 5):
            outside.unplug() if number == 3 else outside.plug_in()

    with Emulator(tmp_path / "outside", {"outside_temperature": 10, "outside_humidity": 80, "wind": 0}) as outside:
        config = write_config(tmp_path, port, f'[stations.outside]\nport = "{outside.path}"')
        readings, forecasts = run(config, SteppedClock(NOON), 13, faults, tmp_path / "log")
    assert [i for i, reading in enumerate(readings) if reading["t_out"] is None] == [3, 4]
    assert [i for i, reading in enumerate(readings) if reading["t_in"] is None] == [11]
    assert "hold DONE" in readings[11]["stations"]["inside"]["problem"]
    assert [forecast["quality"] for forecast in forecasts[8:]] == ["filling", "ok", "ok", "no_data", "bridged"]
    replayed = [
        json.loads(message.model_dump_json()) for message in replay(tmp_path / "log", model) if message.topic != "score"
    ]
    assert (replayed[::2], replayed[1::2]) == (readings, forecasts)


@pytest.mark.parametrize("mm_per_tip", [0.254, 0.2, 0.1])
def test_rain_comes_from_the_outside_suite_alone(tmp_path, inside, port, model, mm_per_tip):
    air = {"outside_temperature": 10, "outside_humidity": 80}
    weather = [air | {"rain": 50 * mm_per_tip}, air | {"rain": 0}, air]
    inside.fields |= {"rain": 30}  # the sprinklers

    def change(number):
        outside.fields = weather[number]

    with Emulator(tmp_path / "outside") as outside:
        outside.mm_per_tip = mm_per_tip
        config = write_config(tmp_path, port, f'[stations.outside]\nport = "{outside.path}"')
        readings, _ = run(config, SteppedClock(NOON), 3, change, tmp_path / "log")
    rain = [reading["rain"] for reading in readings]
    assert rain == [pytest.approx(50 * mm_per_tip), 0, None]
    assert (readings[-1]["stations"]["outside"]["problem"], readings[-1]["faults"]) == (None, {})
    assert [message.rain for message in replay(tmp_path / "log", model) if message.topic == "reading"] == rain


def test_rain_from_a_topic_in_inches(tmp_path, inside, port):
    config = load_config(write_config(tmp_path, port, '[inputs.rain]\ntopic = "rain"\nunit = "in/h"'))
    with Subscriber(port) as other, forecast_service(config, SteppedClock(NOON)) as service:
        assert service.connection.subscribed.wait(20)
        other.client.publish("rain", "0.5")
        eventually(lambda: service.poll() or any(reading["rain"] == 12.7 for reading in other.json("reading")))


def test_one_console_can_give_inside_and_outside(tmp_path, inside, port):
    fields = 'fields = {t_in = "inside_temperature", h_in = "inside_humidity", t_out = "outside_temperature"}'
    reading = run(write_config(tmp_path, port, fields), SteppedClock(NOON), 1)[0][0]
    assert (reading["t_in"], reading["h_in"], reading["t_out"], reading["h_out"]) == (20, 40, 30, None)


def test_variables_from_topics_while_they_are_fresh(tmp_path, inside, port):
    config = write_config(
        tmp_path,
        port,
        '[inputs.radiation]\ntopic = "sun"\nmax_age_seconds = 100',
        '[inputs.t_out]\ntopic = "weather/loop"\nfield = "outTemp_F"\nunit = "F"',
        '[inputs.vent]\ntopic = "fan"\nfield = "state.on"\nunit = "%"',
        "[offsets]\nt_in = -0.5",
    )
    clock = SteppedClock(NOON)
    with Subscriber(port, "greenhouse/#") as other, forecast_service(load_config(config), clock) as service:
        assert service.connection.subscribed.wait(20)

        def reading(seconds, **payloads):
            sent = {name.replace("_", "/"): payload for name, payload in payloads.items()}
            for topic, payload in sent.items():
                other.client.publish(topic, payload)
            eventually(lambda: sent.keys() <= {message.topic for message in list(service.connection.inbox.queue)})
            service.listen(0)
            clock.advance(seconds)
            service.poll()
            latest = eventually(
                lambda: [r for r in other.json("reading") if r["time"][11:19] == f"{utc(clock.now()):%X}"]
            )
            return [latest[0][name] for name in ("t_in", "radiation", "t_out", "vent")]

        assert reading(1, sun="640", weather_loop='{"outTemp_F": "50.0"}', fan='{"state": {"on": 40}}') == [
            29.5,
            640,
            10,
            0.4,
        ]
        assert reading(120, weather_loop='{"windSpeed": 3}', fan="[") == [29.5, None, 10, 0.4]
        old = json.dumps({"outTemp_F": 90, "dateTime": NOON - 3600})
        assert reading(1, sun="nan", weather_loop=old, fan='{"state": {"on": "ON"}}') == [29.5, None, None, 1]


def test_a_restart_goes_on_as_if_nothing_had_happened(tmp_path, inside, port):
    def warming():
        inside.fields |= {"outside_temperature": 20 + (clock.now() - NOON) / 900}

    config, clock = write_config(tmp_path, port), SteppedClock(NOON)
    unbroken = run(config, clock, 14, lambda _: warming())[1]
    (tmp_path / "state").rename(tmp_path / "other")
    clock = SteppedClock(NOON)
    run(config, clock, 12, lambda _: warming())
    assert run(config, clock, 2, lambda _: warming())[1] == unbroken[12:]
    clock.advance(-200)
    assert run(config, clock, 1)[1] == unbroken[13:]
    clock.advance(-200)
    inside.fields |= {"outside_temperature": 15}
    assert run(config, clock, 1)[1][0]["quality"] == "filling"


def test_a_mark_gets_a_second_chance(model):
    pipeline = Pipeline(model, None)
    readings = [
        Reading(time=utc(NOON + seconds), t_in=t_in, h_in=60) for seconds, t_in in ((0, None), (10, 20), (20, 21))
    ]
    assert [(f := pipeline.forecast(reading)) and f.quality for reading in readings] == ["no_data", "filling", None]


@pytest.mark.parametrize(("jump", "trusted"), [(3600, True), (0, False)])
def test_old_history_is_not_taken_for_fresh(tmp_path, inside, port, jump, trusted):
    config, clock = write_config(tmp_path, port), SteppedClock(NOON)
    run(config, clock, 12)
    clock.time, clock.trusted = clock.time + jump, trusted
    assert run(config, clock, 1)[1][0]["quality"] == "filling"


def test_forecasts_go_on_after_the_clock_is_set_back(tmp_path, inside, port):
    clock = SteppedClock(NOON)

    def jump(number):
        clock.time -= 86400 * (number == 2)

    assert [f["window_steps"] for f in run(write_config(tmp_path, port), clock, 4, jump)[1]] == [1, 2, 1, 2]


@pytest.mark.parametrize("damage", [lambda good: good[:-999], lambda good: good[:90000] + bytes(512) + good[90512:]])
def test_a_damaged_model_is_one_clear_error(tmp_path, damage):
    (tmp_path / "m.onnx").write_bytes(damage(SHIPPED_MODEL.read_bytes()))
    result = greenhouse("model", "install", tmp_path / "m.onnx", "--force", "--config", write_config(tmp_path, 1))
    assert result.returncode == 1
    assert ["checksum" in line for line in result.stderr.splitlines()] == [True]


def test_a_model_is_changed_without_a_restart_and_damage_falls_back(tmp_path, inside, port, model, caplog):
    other = tmp_path / "other.onnx"
    export(load_network(SHIPPED_MODEL), other, {"copy": True})
    config, clock = write_config(tmp_path, port), SteppedClock(NOON)
    commands = {1: ("install", other, "--force"), 3: ("rollback",), 5: ("install", other, "--force")}

    def change(number):
        if number in commands:
            greenhouse("model", *commands[number], "--config", config, check=True)

    forecasts, names = run(config, clock, 7, change)[1], (model.name, Model(other).name)
    assert [names.index(forecast["model"]) for forecast in forecasts] == [0, 1, 1, 0, 0, 1, 1]
    assert [forecast["window_steps"] for forecast in forecasts] == [1, 2, 3, 4, 5, 6, 7]
    (tmp_path / f"state/models/{names[1]}.onnx").write_bytes(b"rot")
    assert run(config, clock, 1)[1][0]["model"] == model.name
    assert "is damaged" in caplog.text


def test_run_replay_and_backtest_agree_while_learning(tmp_path, inside, port, model, history_csv):
    samples = [values for _, values in read_history(history_csv)[:200].samples()]

    def measure(number):
        inside.fields = {"outside_temperature": samples[number]["t_in"], "outside_humidity": samples[number]["h_in"]}

    config, clock = write_config(tmp_path, port), SteppedClock(NOON)
    before = run(config, clock, 150, measure, tmp_path / "log")
    after = run(config, clock, 50, lambda number: measure(150 + number), tmp_path / "log")
    readings, forecasts = (a + b for a, b in zip(before, after, strict=True))
    replayed = list(replay(tmp_path / "log", model))
    assert [json.loads(m.model_dump_json()) for m in replayed if m.topic == "forecast"] == forecasts
    assert len(replayed[-1].horizons) == 12
    assert replayed[-1].horizons[-1].t_in_error < replayed[-1].horizons[-1].t_in_persistence

    (tmp_path / "h.csv").write_text(
        "time,t_in,h_in\n" + "".join("{time},{t_in},{h_in}\n".format(**r) for r in readings)
    )
    table = greenhouse("backtest", tmp_path / "h.csv", "--config", config, "--out", "/dev/stdout").stdout.splitlines()
    published = [
        [horizon[name] for name in FORECAST_COLUMNS] for forecast in forecasts for horizon in forecast["horizons"]
    ]
    assert [[float(cell) for cell in line.split(",")[2:]] for line in table[1:]] == published


@pytest.mark.parametrize("module", ["greenhouse_edge.forecast.model", "greenhouse_training.demo.rig"])
def test_telemetry_is_off_before_onnxruntime_is_imported(module):
    spy = f"""
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY")
def stop_at_onnxruntime(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        os._exit(0 if os.environ.get("ORT_DISABLE_TELEMETRY") == "1" else 1)
sys.addaudithook(stop_at_onnxruntime)
import {module}
sys.exit(2)
"""
    assert subprocess.run([sys.executable, "-c", spy]).returncode == 0
