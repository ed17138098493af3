"""The site that the faults are done to, and what must hold at every step."""

import json
import math
import queue
import random
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from pathlib import Path

import requests

from greenhouse_bridge.emulator import Emulator
from greenhouse_edge.climate.numbers import DAY
from greenhouse_edge.history.store import Store
from greenhouse_edge.messages import JUDGED_MINUTES
from greenhouse_edge.system.clock import SteppedClock, utc
from tests.parts import LOOPBACK, NOON, Mosquitto, Subscriber, eventually, free_port, write_config
from tests.soak import faults
from tests.soak.house import COOL_ABOVE, DEVICES, SETTINGS, House
from tests.soak.services import CUE_TOPIC, LISTEN, Service

STALE_SECONDS = 660
STEPS_A_DAY = 288
ABSURD_CELSIUS = 10  # in five minutes; a pad that starts can take off a third of that
VIEWS = ("", "history", "log", "targets", "details", "metrics")
ROUNDING = {"t_in": 0.04, "h_in": 0.51, "t_out": 0.04}  # a console counts tenths of °F, and whole %
STORED_ROUNDING = max(ROUNDING.values())
JUDGED_TOPICS = ("greenhouse/house1/reading", "greenhouse/house1/forecast", "greenhouse/house1/control", "+/set")
CUE_TOPICS = ("ready", "done/+")
MISTIMED_SECONDS = 4 * 3600  # around a jump of the clock, which is two hours there and two back


def seconds(stamp):
    return datetime.fromisoformat(stamp).timestamp()


class Site:
    BROKER = ("allow_anonymous true", "set_tcp_nodelay true")

    def __init__(self, folder, seed, year_days, first_day, stack):
        start = NOON + first_day * DAY
        self.rng, self.clock, self.state = random.Random(seed + first_day), SteppedClock(start), folder / "state"
        self.consoles = {role: stack.enter_context(Emulator(folder / role)) for role in ("inside", "outside")}
        for console in self.consoles.values():
            console.clock, console.automatic_dst = lambda: utc(self.true_time).replace(tzinfo=None), False
        self.broker = Mosquitto(folder)
        self.broker.start(*self.BROKER)
        stack.callback(self.broker.kill)
        subscriber = Subscriber(self.broker.port, [(topic, 0) for topic in JUDGED_TOPICS + CUE_TOPICS])
        self.client, self.inbox = stack.enter_context(subscriber).client, queue.Queue()
        self.client.on_message = lambda _client, _data, message: self.inbox.put(message)
        config = write_config(folder, self.broker.port, f'[stations.outside]\nport = "{folder / "outside"}"', SETTINGS)
        web_port = free_port()
        self.page, self.browser = f"http://{LOOPBACK}:{web_port}/", stack.enter_context(requests.Session())
        self.browser.trust_env = False
        self.house, self.modes, self.forecasts = House(seed, NOON, year_days, start), Counter(), {}
        self.lied_at, self.is_lied_to, self.silent = set(), False, set()
        config.write_text(
            config.read_text().replace("[web]\nport = 0", f"poll_seconds = 300\n[web]\nport = {web_port}")
        )
        self.services = {role: Service(role, config, self.clock) for role in ("run", "control")}
        self.has_broker, self.can_store, self.distort, self.clock_error = True, True, faults.as_measured, 0
        self.committed, self.mistimed, self.repeats, self.steps = set(), [], [], 0
        self.last_reading = -math.inf
        self.slowest_reconnection = 0
        for service in self.services.values():
            stack.callback(service.kill)
            service.start()
        self.reconnect()

    @property
    def true_time(self):
        return self.clock.now() - self.clock_error

    def measure(self):
        air = self.house.shows_at(self.true_time)
        inside = {"outside_temperature": air["t_in"], "outside_humidity": air["h_in"]}
        outside = {"outside_temperature": air["t_out"], "outside_humidity": air["h_out"]}
        outside |= {"wind": air["wind"], "radiation": air["radiation"]}
        if self.is_lied_to:
            self.lied_at.add(self.true_time)
        for role, fields in (("inside", inside), ("outside", outside)):
            console = self.consoles[role]
            console.fields = self.distort(role, fields)
            if console.logger:
                console.logger.log(console.clock(), console.fields)

    def reconnect(self):
        start = time.monotonic()
        eventually(lambda: all(service.ask(None) for service in self.services.values()), seconds=30)
        self.slowest_reconnection = max(self.slowest_reconnection, time.monotonic() - start)
        self.has_broker = True
        eventually(lambda: self.client.publish("ready").rc == 0 and self.collect("ready", b"", 0.5) is not None)

    def collect(self, topic, cue, patience=30):
        """What arrives before the cue, by topic. None if the cue never comes."""
        found = {}
        try:
            while ((message := self.inbox.get(timeout=patience)).topic, message.payload) != (topic, cue):
                found[message.topic.removeprefix("greenhouse/house1/")] = message.payload
        except queue.Empty:
            return None
        return found

    def turn(self, role, cue):
        if not self.services[role].process:
            return {}
        self.services[role].ask(cue)
        found = self.collect(f"done/{role}", cue) if cue else {}
        assert found is not None, f"{role} was not heard"
        return found

    def step(self):
        """Five minutes, with a turn of the controller in each, and then a poll. Returns the reading and decision."""
        self.steps += 1
        decision = None
        for minute in range(5):
            self.clock.advance(60)
            self.house.shows_at(self.true_time)
            decision = self._control(minute) or decision
            if self.services["run"].process:
                self.services["run"].ask(LISTEN)
        self.measure()
        reading = self._poll()
        decision = self._control("after the poll") or decision
        if decision:
            self.modes[decision["mode"]] += 1
        elif self.has_broker and self.services["control"].process:
            raise AssertionError("control must go on")
        return reading, decision

    def _cue(self, turn):
        return f"{self.steps} {turn}".encode() if self.has_broker else b""

    def _poll(self):
        cue, now, air = self._cue("poll"), self.clock.now(), self.house.shows_at(self.true_time)
        if cue:  # let what a fault has sent go by
            self.client.publish("ready", cue)
            self.collect("ready", cue)
        heard = self.turn("run", cue)
        reading, forecast = (json.loads(heard[topic]) if topic in heard else None for topic in ("reading", "forecast"))
        if reading:
            assert seconds(reading["time"]) == now
            for name, rounding in ROUNDING.items():
                assert self.is_lied_to or reading[name] is None or abs(reading[name] - air[name]) <= rounding, reading
            if reading["t_in"] is not None:
                self.last_reading, self.repeats = self.clock.monotonic(), [heard["reading"]]
                if self.can_store:
                    self.committed.add(now)
        elif not cue:  # it may still get through, late
            self.last_reading = self.clock.monotonic()
        is_new = (
            forecast and forecast["quality"] in ("ok", "bridged", "faded") and seconds(forecast["issued_at"]) == now
        )
        if is_new and not self.is_lied_to:
            assert abs(forecast["horizons"][0]["t_in"] - air["t_in"]) < ABSURD_CELSIUS, forecast
            self.forecasts[self.true_time] = next(
                ahead["t_in"] for ahead in forecast["horizons"] if ahead["minutes"] == JUDGED_MINUTES
            )
        return reading

    def _control(self, turn):
        cue = self._cue(turn)
        for name in DEVICES.keys() - self.silent:
            self.client.publish(f"{name}/is", self.house.orders[name])
        self.client.publish(CUE_TOPIC, cue)
        heard = self.turn("control", cue)
        for name in DEVICES.keys() - self.silent:
            self.house.orders[name] = float(heard.get(f"{name}/set", self.house.orders[name]))
            assert 0 <= self.house.orders[name] <= 1
        decision = json.loads(heard["control"]) if "control" in heard else None
        if decision:
            assert seconds(decision["time"]) == self.clock.now() and decision["target_t_in"] == COOL_ABOVE, decision
            is_stale = self.clock.monotonic() - self.last_reading > STALE_SECONDS
            assert decision["mode"] != "override" and not (is_stale and decision["mode"] == "feedback"), decision
        return decision

    def normal(self, steps):
        for _ in range(steps):
            reading, decision = self.step()
            assert None not in (reading["t_in"], reading["h_in"], reading["t_out"]), reading
            assert decision["mode"] != "fallback", (reading, decision)

    def suffer(self, fault, steps=None):
        lasting = fault(self)
        next(lasting)
        for _ in range(steps or self.rng.randint(1, 4)):
            self.step()
        next(lasting, None)
        self.reconnect()

    def look_at_the_page(self):
        for view in VIEWS:
            assert self.browser.get(self.page + view, headers={"Connection": "close"}).status_code == 200, view

    def warnings(self):
        """Without the alarms, which the weather raises too."""
        return [line for service in self.services.values() for line in service.log if not line.startswith("alarm ")]

    @contextmanager
    def blaming(self, fault):
        try:
            yield
        except (AssertionError, EOFError) as error:
            error.add_note(f"after {fault!r}; logs: {[service.log[-4:] for service in self.services.values()]}")
            raise

    def check_history(self):
        with closing(Store(self.state, read_only=True)) as store:
            stored = dict(store.between(0, math.inf))
        assert self.committed <= stored.keys()
        for mark, values in stored.items():
            if mark not in self.lied_at and all(abs(mark - jump) > MISTIMED_SECONDS for jump in self.mistimed):
                air = self.house.shows_at(mark)
                for name in ROUNDING.keys() & values.keys():
                    assert abs(values[name] - air[name]) <= STORED_ROUNDING, (mark, values)
        return len(stored)


@contextmanager
def running_site(seed, year_days=365, first_day=0):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder, ExitStack() as stack:
        yield Site(Path(folder), seed, year_days, first_day, stack)
