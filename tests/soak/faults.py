"""Each fault is a generator: it breaks something, yields while that lasts, and then mends it."""

import json
import resource
import signal
import time

import serial

from greenhouse_bridge.emulator.frames import loop_packet
from greenhouse_edge.forecast.installed import Installed
from greenhouse_edge.forecast.model import Model
from greenhouse_edge.system.clock import utc


def as_measured(_role, fields):
    return fields


def _setting(name, value):
    def fault(site):
        console = site.rng.choice(list(site.consoles.values()))
        before = getattr(console, name)
        setattr(console, name, value(site, console) if callable(value) else value)
        yield
        setattr(console, name, before)

    return fault


def _noise(kind):
    def line(site, console):
        def spoil(data):
            place = site.rng.randrange(len(data) + 1)
            if site.rng.random() < 0.5 or not data:
                return data
            if kind == "split":
                console.line = bytes
                console.send(data[:place])
                console.line = spoil
                time.sleep(0.02)
                return data[place:]
            return data[:place] + (site.rng.randbytes(1) if kind == "corrupted" else b"") + data[place + 1 :]

        return spoil

    return _setting("line", line)


def unplugged(site):
    console = site.rng.choice(list(site.consoles.values()))
    console.unplug()
    yield
    console.plug_in()


def port_taken(site):
    site.consoles["inside"].unplug()
    site.consoles["inside"].plug_in()
    with serial.Serial(str(site.consoles["inside"].path), exclusive=True):
        yield


def stalled_stream(site):
    site.consoles["inside"].send(loop_packet({"outside_temperature": 3, "outside_humidity": 3}) * 3)
    yield


def dashes(site):
    site.distort = lambda _role, _fields: {}
    yield
    site.distort = as_measured


def impossible_values(site):
    site.distort = lambda _role, _fields: {"outside_temperature": 1000, "outside_humidity": 120}
    yield
    site.distort = as_measured


def damaged_archive(site):
    site.consoles["inside"].logger.bad_pages.update(dict.fromkeys(range(0, 512, 7), 1))
    yield from unplugged(site)


def broker_killed(site):
    site.has_broker = False
    site.broker.kill()
    yield
    site.broker.start(*site.BROKER)


def broker_frozen(site):
    site.has_broker = False
    site.broker.process.send_signal(signal.SIGSTOP)
    yield
    site.broker.process.send_signal(signal.SIGCONT)


def broker_refuses(site):
    site.has_broker = False
    site.broker.kill()
    site.broker.start("allow_anonymous false")
    time.sleep(1.5)
    yield
    site.broker.kill()
    site.broker.start(*site.BROKER)


def bad_messages(site):
    old = json.dumps({"time": utc(site.clock.now() - 7200).isoformat(), "t_in": 60})
    junk = [b"", b"\xff{", b"[" * 50_000, b"0" * 2_000_000, old, '{"extractors": 9}', '{"t_in": NaN}', *site.repeats]
    for topic in ("reading", "plan", "forecast", "control/override", "control/set", "actuators", "alarm", "heartbeat"):
        for payload in junk:
            site.client.publish(f"greenhouse/house1/{topic}", payload)
    yield


def flood(site):
    for number in range(3000):
        site.client.publish(f"greenhouse/house1/{('reading', 'actuators', 'control/set')[number % 3]}", b"[]")
    yield


def _killed(role):
    def fault(site):
        site.clock.advance(300)
        site.measure()
        site.services[role].tell(b"")
        time.sleep(site.rng.uniform(0, 0.004))
        site.services[role].kill()
        if role == "run":  # its reading may have gone out first
            site.last_reading = site.clock.monotonic()
        yield
        site.services[role].start()

    return fault


def unwritable_disk(site):
    def limit(size):
        for service in site.services.values():
            resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    site.can_store = False
    limit(0)
    yield
    limit(resource.RLIM_INFINITY)
    site.can_store = True


def _damaged(role, name):
    def fault(site):
        site.check_history()
        site.services[role].kill()
        if name == "history.sqlite":
            site.committed.clear()
            for companion in site.state.glob("history.sqlite-*"):
                companion.unlink()
        rot = site.rng.randbytes(5000)
        (site.state / name).write_bytes(rot)
        site.services[role].start()
        site.reconnect()  # with no memory, the controller decides nothing until it has heard a reading
        yield
        assert rot in [path.read_bytes() for path in site.state.glob(f"{name}.damaged-*")]

    return fault


def damaged_model(site):
    site.services["run"].kill()
    Installed(site.state).install(Model())
    (site.state / f"models/{Model().name}.onnx").write_bytes(b"rot")
    site.services["run"].start()
    yield
    Installed(site.state).install(Model())


def _jump(seconds):
    def fault(site):
        site.mistimed.append(site.clock.now())
        site.clock.time, site.clock_error = site.clock.time + seconds, seconds
        yield
        site.clock.time, site.clock_error = site.clock.time - seconds, 0

    return fault


def _lying(role, hours, lie):
    """`lie` gets the true fields and those from when it began. It is allowed an hour to be believed again."""

    def fault(site):
        at_first = dict(site.consoles[role].fields)
        site.is_lied_to = True
        site.distort = lambda whose, fields: fields | lie(fields, at_first) if whose == role else fields
        for _ in range(round(12 * hours)):
            site.step()
        site.distort = as_measured
        for _ in range(12):
            site.step()
        site.is_lied_to = False
        yield

    return fault


def _equipment(trouble, name, hours):
    def fault(site):
        affected = site.silent if trouble == "silent" else site.house.broken
        affected.add(name)
        site.house.orders[name] = 0.0
        for _ in range(round(12 * hours)):
            site.step()
        yield
        affected.clear()

    return fault


ONE_POLL = 1 / 12  # hours
OF_THE_HOUSE = {
    "frozen inside sensor": _lying("inside", 4, lambda _, at_first: at_first),
    "failed inside sensor": _lying("inside", 1, lambda *_: {"outside_temperature": 0, "outside_humidity": 0}),
    "spike inside": _lying("inside", ONE_POLL, lambda *_: {"outside_temperature": 50}),
    "outside sensor far too warm": _lying("outside", 2, lambda *_: {"outside_temperature": 55}),
    "one wild wind": _lying("outside", ONE_POLL, lambda *_: {"wind": 57}),
    "silent fan": _equipment("silent", "east", 3),
    "broken belt": _equipment("broken", "west", 3),
}
WITHOUT_RESTART = {
    "console in setup": _setting("in_setup", True),
    "console asleep": _setting("wake_ups_to_ignore", 999),
    "a missed wake-up": _setting("wake_ups_to_ignore", 1),
    "another device on the port": _setting("station_type", 3),
    "low battery": _setting("battery_low", True),
    "adapter without memory": _setting("logger", None),
    **{f"{kind} bytes": _noise(kind) for kind in ("split", "dropped", "corrupted")},
    **{f.__name__.replace("_", " "): f for f in (unplugged, port_taken, stalled_stream, dashes, impossible_values)},
    **{f.__name__.replace("_", " "): f for f in (damaged_archive, broker_killed, broker_frozen, broker_refuses)},
    **{f.__name__.replace("_", " "): f for f in (bad_messages, flood, unwritable_disk)},
    "clock jumps ahead": _jump(7200),
    "clock jumps back": _jump(-7200),
}
WITH_RESTART = {
    **{f"kill -9 {role}": _killed(role) for role in ("run", "control")},
    "damaged database": _damaged("run", "history.sqlite"),
    "damaged controller state": _damaged("control", "control.json"),
    "damaged model": damaged_model,
}
