"""The site that the faults are done to, and what must hold at every step."""

import json
import math
import queue
import random
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from datetime import datetime
from pathlib import Path

import numpy as np

from greenhouse_bridge.emulator import Emulator
from greenhouse_edge.history.store import Store
from greenhouse_edge.system.clock import SteppedClock, utc
from tests.parts import NOON, Mosquitto, Subscriber, eventually, write_config
from tests.soak import faults
from tests.soak.services import CUE_TOPIC, Service

STALE_SECONDS = 660
SETTINGS = """
[[fans]]
name = "fan"
dialect = "plain"
topic = "fan/set"
state_topic = "fan/is"
"""


def truth(time):
    day, spell = math.sin(2 * math.pi * time / 86400), math.sin(time / 400_000) + 0.3 * math.sin(time / 2900)
    return {"t_in": 23 + 6 * day + 2 * spell, "h_in": 70 - 15 * day + 5 * spell, "t_out": 14 + 6 * day + 4 * spell}


def seconds(stamp):
    return datetime.fromisoformat(stamp).timestamp()


class Site:
    BROKER = ("allow_anonymous true", "set_tcp_nodelay true")

    def __init__(self, folder, seed, stack):
        self.rng, self.clock, self.state = random.Random(seed), SteppedClock(NOON), folder / "state"
        self.consoles = {role: stack.enter_context(Emulator(folder / role)) for role in ("inside", "outside")}
        for console in self.consoles.values():
            console.clock, console.automatic_dst = lambda: utc(self.true_time).replace(tzinfo=None), False
        self.broker = Mosquitto(folder)
        self.broker.start(*self.BROKER)
        stack.callback(self.broker.kill)
        self.client, self.inbox = stack.enter_context(Subscriber(self.broker.port)).client, queue.Queue()
        self.client.on_message = lambda _client, _data, message: self.inbox.put(message)
        config = write_config(folder, self.broker.port, f'[stations.outside]\nport = "{folder / "outside"}"', SETTINGS)
        config.write_text(config.read_text().replace("[web]", "poll_seconds = 300\n[web]"))
        self.services = {role: Service(role, config, self.clock) for role in ("run", "control")}
        self.has_broker, self.can_store, self.distort, self.clock_error = True, True, dict, 0
        self.committed, self.mistimed, self.repeats, self.steps = set(), [], [], 0
        self.last_reading = -math.inf
        self.slowest_reconnection, self.fan = 0, b"0"
        for service in self.services.values():
            stack.callback(service.kill)
            service.start()
        self.reconnect()

    @property
    def true_time(self):
        return self.clock.now() - self.clock_error

    def measure(self):
        air = truth(self.true_time)
        for role, temperature in (("inside", "t_in"), ("outside", "t_out")):
            console = self.consoles[role]
            console.fields = self.distort({"outside_temperature": air[temperature], "outside_humidity": air["h_in"]})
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
        """One poll and one decision. Returns the reading and the decision, where there were any."""
        self.steps += 1
        self.clock.advance(300)
        self.measure()
        cue, now, air = str(self.steps).encode() * self.has_broker, self.clock.now(), truth(self.true_time)
        if cue:  # let what a fault has sent go by
            self.client.publish("ready", cue)
            self.collect("ready", cue)
        heard = self.turn("run", cue)
        reading, forecast = (json.loads(heard[topic]) if topic in heard else None for topic in ("reading", "forecast"))
        if reading:
            assert seconds(reading["time"]) == now
            for name, value in air.items():
                assert reading[name] is None or abs(reading[name] - value) <= (0.51 if name == "h_in" else 0.04), (
                    reading
                )
            if reading["t_in"] is not None:
                self.last_reading, self.repeats = self.clock.monotonic(), [heard["reading"]]
                self.committed |= {now} if self.can_store else set()
        elif not cue:  # it may still get through, late
            self.last_reading = self.clock.monotonic()
        if forecast and forecast["quality"] in ("ok", "bridged", "faded") and seconds(forecast["issued_at"]) == now:
            assert abs(forecast["horizons"][0]["t_in"] - air["t_in"]) < 3, forecast

        self.client.publish("fan/is", self.fan)
        self.client.publish(CUE_TOPIC, cue)
        heard = self.turn("control", cue)
        decision = json.loads(heard["control"]) if "control" in heard else None
        if cue and self.services["control"].process:
            assert decision and seconds(decision["time"]) == now, "control must go on"
            assert decision["mode"] in ("feedback", "plan", "fallback"), decision
            assert decision["mode"] == "fallback" or self.clock.monotonic() - self.last_reading <= STALE_SECONDS
            assert heard["fan/set"] in (b"0", b"1") and decision["target_t_in"] == 25
            self.fan = heard["fan/set"]
        return reading, decision

    def normal(self, steps):
        for _ in range(steps):
            reading, decision = self.step()
            assert None not in (reading["t_in"], reading["h_in"], reading["t_out"]), reading
            assert decision["mode"] != "fallback", (reading, decision)

    def suffer(self, fault):
        lasting = fault(self)
        next(lasting)
        for _ in range(self.rng.randint(1, 4)):
            self.step()
        next(lasting, None)
        self.reconnect()

    def check_history(self):
        with closing(Store(self.state, read_only=True)) as store:
            stored = dict(store.between(0, math.inf))
        assert self.committed <= stored.keys()
        for mark, values in stored.items():
            if all(abs(mark - jump) > 4 * 3600 for jump in self.mistimed):
                assert all(abs(values[n] - x) <= 0.51 for n, x in truth(mark).items() if n in values), (mark, values)
        return len(stored)


def soak(days, seed=0, say=print):
    """Every fault in the first half. In the second, every fault that leaves the processes alive, to show leaks."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder, ExitStack() as stack:
        site, usage = Site(Path(folder), seed, stack), []
        halves = [faults.WITHOUT_RESTART | faults.WITH_RESTART, *[faults.WITHOUT_RESTART] * (days > 30)]
        for half in halves:
            for name in site.rng.sample(list(half), len(half)):
                try:
                    site.suffer(half[name])
                    site.normal(int(288 * days / len(halves) / len(half)))
                except (AssertionError, EOFError) as error:
                    error.add_note(f"after {name!r}; logs: {[s.log[-4:] for s in site.services.values()]}")
                    raise
                usage.append([service.resources() for service in site.services.values()])
                say(f"day {site.steps // 288}: {name}: {np.round(usage[-1], 1).tolist()}")
        rows, lines = site.check_history(), sum(len(service.log) for service in site.services.values())
        size = sum(path.stat().st_size for path in site.state.glob("history.sqlite"))
        say(f"{site.steps} steps, {len(usage)} faults, {lines} warnings, {size / rows:.0f} bytes stored a step")
        say(f"slowest reconnection {site.slowest_reconnection:.1f} s")
        assert lines <= 8 * len(usage)
        memory, threads, descriptors = np.array(usage).T
        assert threads.max() <= 8 and descriptors.max() <= 32
        if days > 30:
            # One 2 MB message raises the heap once; a leak would raise it in most of the second half's stretches.
            growth = np.diff(memory[:, -len(faults.WITHOUT_RESTART) :])
            say(f"second half, MB: growth {growth.sum(axis=1).round(1)}, median stretch {np.median(growth, axis=1)}")
            assert np.median(growth, axis=1).max() < 0.02 and growth.sum(axis=1).max() < 4


if __name__ == "__main__":
    soak(*map(int, sys.argv[1:]), say=lambda line: print(line, flush=True))
