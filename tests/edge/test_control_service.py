"""The control service against a broker and a simulated Tasmota relay."""

import json
import shutil
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from greenhouse_edge.config import load_config
from greenhouse_edge.messages import Reading
from greenhouse_edge.services.control import control_service
from greenhouse_edge.system.clock import Clock, SteppedClock, utc
from tests.parts import NOON, Subscriber, eventually, write_config

FAN = '[[fans]]\nname = "east"\ndialect = "tasmota"\ntopic = "relay"\nmin_off_seconds = 0\n'


class Relay(Subscriber):
    """With a rule of its own: five minutes without the lease, and it goes to a fixed safe state."""

    def __init__(self, port, clock, safe="ON"):
        self.clock, self.safe, self.stuck = clock, safe, False
        self._power, self.renewed = "OFF", clock.monotonic()
        super().__init__(port)
        self.client.message_callback_add("cmnd/relay/+", self.obey)

    @property
    def power(self):
        return self.safe if self.clock.monotonic() - self.renewed >= 300 else self._power

    def obey(self, client, _data, message):
        self._power = self.power
        if message.topic.endswith("Event"):
            self.renewed = self.clock.monotonic()
        else:
            self._power = self._power if self.stuck else message.payload.decode()
            client.publish("stat/relay/RESULT", json.dumps({"POWER": self._power}))
        self.messages.append(message)


class Bench:
    def __init__(self, folder, port, stack):
        self.folder, self.port, self.clock = folder, port, SteppedClock(NOON)
        self.relay, self.running = stack.enter_context(Relay(port, self.clock)), stack.enter_context(ExitStack())

    def start(self, *settings):
        self.running.close()
        config = load_config(write_config(self.folder, self.port, FAN, *settings))
        self.service = self.running.enter_context(control_service(config, self.clock))
        assert self.service.connection.subscribed.wait(20)

    def send(self, topic, payload, retain=False):
        """Returns once the service has acted, and the relay has heard all that it said."""
        topic, arrived, connection = f"greenhouse/house1/{topic}", [], self.service.connection
        self.relay.client.publish(topic, payload, retain=retain)
        eventually(lambda: arrived.extend(connection.receive(0.01)) or any(m.topic == topic for m in arrived))
        self.service.step(arrived)
        count = len(self.relay.texts("/end"))
        connection.send("end", "")
        eventually(lambda: len(self.relay.texts("/end")) > count)
        return self.relay.json("control")[-1]

    def minutes(self, count, t_in):
        for _ in range(count):
            self.clock.advance(60)
            decision = self.send("reading", Reading(time=utc(self.clock.now()), t_in=t_in, h_in=60).model_dump_json())
        return decision


@pytest.fixture
def bench(tmp_path, mosquitto):
    mosquitto.start("allow_anonymous true", "set_tcp_nodelay true")
    with ExitStack() as stack:
        yield Bench(tmp_path, mosquitto.port, stack)


def test_commands_are_renewed_never_retained_and_checked(bench):
    bench.start()
    bench.minutes(3, 33)
    assert bench.relay.texts("/cmnd/relay/POWER1") == ["ON"] * 3
    assert bench.relay.json("actuators")[-1]["vent"] == 1
    with Subscriber(bench.port) as latecomer:
        eventually(lambda: latecomer.messages)
        assert [m.topic for m in latecomer.messages if m.retain] == ["greenhouse/house1/control/status"]
    bench.relay.stuck = True
    bench.minutes(9, 15)
    assert [(a["name"], a["text"]) for a in bench.relay.json("alarm")] == [
        ("not_following:east", "east should be off, and reports on")
    ]


def test_a_dead_fan_is_noticed_although_it_obeys_every_stop(bench):
    bench.relay.stuck = True
    bench.start()
    for _ in range(2):
        for level in (1, 0):
            bench.send("control/override", json.dumps({"extractors": level}))
            bench.minutes(4, 20)
    assert [(a["name"], a["active"]) for a in bench.relay.json("alarm")] == [("not_following:east", True)]


def test_a_restart_in_the_heat_stops_no_fan_and_remembers_a_storm(bench):
    more = FAN.replace("east", "west") + "channel = 2"
    for away in (0, 75, 5000):
        bench.clock.advance(away)
        bench.start(more)
        assert (bench.minutes(3, 40)["mode"] == "storm") == (away == 75)
        bench.clock.advance(1)
        bench.send("reading", Reading(time=utc(bench.clock.now()), t_in=40, wind=20).model_dump_json())
        bench.running.close()
    assert set(bench.relay.texts("/cmnd/relay/POWER1") + bench.relay.texts("/cmnd/relay/POWER2")) == {"ON"}


def test_shadow_mode_only_says_what_it_would_do(bench):
    bench.start("[control]\nshadow = true")
    assert bench.minutes(2, 33)["shadow"]
    assert bench.relay.json("actuators")[-1]["devices"]["east"]["commanded"] == 1
    assert not [m for m in bench.relay.messages if m.topic.startswith("cmnd")]


def test_requests_are_bounded_and_retained_ones_ignored(bench):
    bench.relay.client.publish("greenhouse/house1/control/override", '{"extractors": 1}', 1, True).wait_for_publish()
    bench.start()
    assert bench.minutes(1, 20)["mode"] == "feedback"
    assert bench.send("control/set", '{"temperature": 22}')["target_t_in"] == 22
    bad = ['{"temperature": 34}', '{"temperature": NaN}', '{"temprature": 20}', "22", '{"time": "2020-01-01T00:00Z"}']
    assert {bench.send("control/set", payload)["target_t_in"] for payload in bad} == {22}
    assert bench.send("control/override", '{"extractors": 1, "minutes": 9999}')["mode"] == "feedback"
    problems = [refusal["problem"] for refusal in bench.relay.json("control/refused")]
    assert (len(problems), "retained" in problems[0], "'temperature'" in problems[3]) == (7, True, True)
    assert bench.send("control/set", "{}")["target_t_in"] == 25


@pytest.mark.parametrize(("away", "kept"), [(20, True), (7200, False)])
def test_a_short_restart_keeps_the_integral_the_override_and_the_fans(bench, away, kept):
    bench.start()
    bench.minutes(10, 30)
    bench.send("control/set", '{"temperature": 24}')
    integral = bench.send("control/override", '{"curtain": 0.5}')["terms"]["cooling"]["i"]
    bench.running.close()
    bench.clock.advance(away)
    bench.start()
    decision = bench.minutes(1, 24)
    assert (decision["target_t_in"], decision["mode"] == "override") == (24, kept)
    assert decision["terms"]["cooling"]["i"] == integral * kept


def test_a_consoles_rain_gauge_is_still_expected_after_a_restart(bench):
    outside = '[stations.outside]\nport = "socket://localhost:22222"'
    bench.start(outside)
    bench.send("reading", Reading(time=utc(bench.clock.now()), t_in=20, h_in=60, rain=0).model_dump_json())
    bench.start(outside)
    bench.minutes(12, 20)
    assert "stale_sensor:rain" in bench.relay.json("heartbeat")[-1]["alarms"]


def test_a_damaged_state_file_is_set_aside(bench):
    (bench.folder / "state").mkdir()
    (bench.folder / "state/control.json").write_text("{")
    bench.start()
    assert bench.minutes(1, 33)["extractors"] == 1
    assert (bench.folder / "state/control.json.damaged-1").read_text() == "{"


def test_what_the_first_release_saved_is_taken_over(bench):
    (bench.folder / "state").mkdir()
    shutil.copy(Path(__file__).parents[1] / "released/control.json", bench.folder / "state")
    bench.clock.advance(1200)
    bench.start()
    decision = bench.minutes(1, 36)
    assert (decision["mode"], decision["target_t_in"]) == ("storm", 24)
    assert {alarm["name"]: alarm["acknowledged"] for alarm in bench.relay.json("heartbeat")[-1]["standing"]}["heat"]
    assert bench.minutes(1, 24)["extractors"] == 0.5
    bench.running.close()
    saved = json.loads((bench.folder / "state/control.json").read_text())
    assert (saved["version"], saved["evidence"]["hours"][0][2], saved["motors"]["east"]["run_seconds"] >= 540) == (
        2,
        1,
        True,
    )


def test_killing_the_forecaster_the_broker_and_the_controller(tmp_path, inside, mosquitto, start):
    class Hurried(Clock):
        """The relay's clock. We move it on, instead of waiting five minutes for a lease to run out."""

        skipped = 0

        def monotonic(self):
            return time.monotonic() + self.skipped

    def kill_and_outlast_the_lease(process):
        process.kill()
        time.sleep(0.2)  # for what was on its way
        assert relay.power == "OFF"
        clock.skipped += 300
        assert relay.power == "ON"

    inside.fields |= {"outside_temperature": 33}
    config = write_config(tmp_path, mosquitto.port, FAN, "min_on_seconds = 0\n[control]\nfallback_extractors = 0")
    config.write_text(config.read_text().replace("[web]", "poll_seconds = 10\n[web]") + "\nstale_seconds = 20")
    mosquitto.start()
    with Relay(mosquitto.port, clock := Hurried()) as relay:
        forecaster, controller = (start(role, "--config", config) for role in ("run", "control"))
        eventually(lambda: relay.power == "ON" and any(reading["vent"] == 1 for reading in relay.json("reading")))
        forecaster.kill()
        eventually(lambda: relay.json("control")[-1]["mode"] == "fallback", 60)
        relay.client.publish("greenhouse/house1/control/override", '{"extractors": 0}')
        eventually(lambda: relay.power == "OFF")

        kill_and_outlast_the_lease(mosquitto)
        mosquitto.start()
        eventually(lambda: relay.power == "OFF")

        kill_and_outlast_the_lease(controller)
        eventually(lambda: relay.texts("control/status")[-1] == "offline")
        start("control", "--config", config)
        eventually(lambda: relay.power == "OFF")
