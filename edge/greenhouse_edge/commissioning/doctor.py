"""`greenhouse doctor`: checks an installation, and names the cure for each fault. It changes nothing."""

import json
import logging
import os
import secrets
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from greenhouse_edge.broker.connection import Connection, prefix
from greenhouse_edge.commissioning import stations
from greenhouse_edge.commissioning.finding import Finding
from greenhouse_edge.commissioning.protection import protection
from greenhouse_edge.config import Config, load_config
from greenhouse_edge.forecast.installed import Installed
from greenhouse_edge.history.database import connect
from greenhouse_edge.messages import Actuators
from greenhouse_edge.monitoring import listening
from greenhouse_edge.monitoring.listening import Heard
from greenhouse_edge.system.clock import Clock, utc
from greenhouse_edge.system.errors import UserError, log
from greenhouse_edge.system.lifecycle import is_running
from greenhouse_edge.web.login.password import UNREADABLE, read_password
from greenhouse_edge.web.serving.addresses import ON_THIS_COMPUTER, listening_host, public_address

LEAST_FREE_BYTES = 200_000_000
ECHO_SECONDS = 2


def _files(path: Path, config: Config) -> Iterator[Finding]:
    yield Finding("ok", "config", str(path))
    has_secrets = config.mqtt.password or config.alarms.notify or config.alarms.heartbeat_url
    for file in (path if has_secrets else None, config.mqtt.password_file):
        if file and file.exists() and file.stat().st_mode & 0o004:
            yield Finding("FAIL", "secrets", f"every user can read {file}; run: chmod o-r {file}")
    if os.geteuid() == 0:
        yield Finding(
            "note", "rights", "root may use any file and port; to check the service's rights, use: sudo -u greenhouse"
        )
    if config.site.position is None:
        yield Finding("note", "config", "without site.latitude and site.longitude, the sun's position is guessed")


def _disk(config: Config) -> Iterator[Finding]:
    folder = config.site.state_dir
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    free = shutil.disk_usage(existing).free
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        yield Finding("FAIL", "disk", f"cannot write in {existing}; run this as the service's user, or check the card")
    elif free < LEAST_FREE_BYTES:
        yield Finding("FAIL", "disk", f"only {free // 10**6} MB are free; delete serial logs or old backups")
    else:
        yield Finding("ok", "disk", f"{free // 10**6} MB free for {folder}")
    for file in sorted(folder.glob("*.sqlite")):
        try:
            with closing(connect(file, "ro")) as database:
                verdict = database.execute("PRAGMA quick_check(1)").fetchone()[0]
        except sqlite3.Error as error:
            verdict = str(error)
        cure = f"{file.name}: {verdict}; restore a backup, or move it away"
        yield Finding("ok", "history", file.name) if verdict == "ok" else Finding("FAIL", "history", cure)
    for file in sorted(folder.glob("*.damaged-?")):
        yield Finding("note", "history", f"{file.name} was set aside as damaged; the card may be wearing out")


def _rights(connection: Connection, topics: list[str]) -> Iterator[Finding]:
    """A broker says nothing when its access list drops a message, so we have to hear our own."""
    token = secrets.token_hex(8).encode()
    for topic in topics:
        connection.send(topic, token.decode())
    unheard, clock = set(topics), Clock()
    deadline = clock.monotonic() + ECHO_SECONDS
    while unheard and clock.monotonic() < deadline:
        unheard -= {message.topic for message in connection.receive(0.1) if message.payload == token}
    for topic in topics:
        cure = (
            f"our message to {topic} did not come back; let this user read and write there in the broker's access list"
        )
        yield (
            Finding("FAIL", "broker", cure)
            if topic in unheard
            else Finding("ok", "broker", f"can write and read {topic}")
        )


def _services(path: Path, config: Config, heard: Heard, now: float) -> Iterator[Finding]:
    for role in ("run", "control"):
        cure = f"not running; start it with: systemctl start greenhouse-{role}@{path.stem}"
        problems = heard.latest.controller_problems(now) if role == "control" else []
        if role in heard.online:
            elsewhere = "online, but not from this state_dir. If that is another house, give this one its own site.name"
            is_ours = is_running(config.site.state_dir, role)
            yield Finding("ok", role, "online") if is_ours else Finding("note", role, elsewhere)
            yield from (Finding("FAIL", role, problem) for problem in problems)
        elif problems and "run" in heard.online:
            yield Finding("FAIL", role, f"{problems[0]}. It is {cure}")
        else:
            yield Finding("note", role, f"{cure}. Until then, no alarm is raised" if role == "control" else cure)
    for name, device in actuators.devices.items() if (actuators := heard.latest.valid(Actuators, now)) else ():
        if device.following is False:
            yield Finding("FAIL", "equipment", f"{name!r} does not follow; check its power, its Wi-Fi and its topic")
        elif device.safe is None and not config.control.shadow:
            cure = "set its board up with `greenhouse device-setup`, or give a plain device a safe_topic"
            if any(heater.name == name for heater in config.heaters):
                yield Finding("FAIL", "equipment", f"{name!r} could stay on if the Pi died; {cure}")
            else:
                yield Finding("note", "equipment", f"{name!r} would not follow the weather if the Pi died; {cure}")


def _page(config: Config) -> Iterator[Finding]:
    web = config.web
    if not (web.enabled and web.port):
        return
    listening, password = listening_host(config), read_password(config.site.state_dir)
    host = ON_THIS_COMPUTER.get(listening, listening)
    if password is UNREADABLE:
        yield Finding(
            "FAIL", "page", "its password cannot be read; set it again with `greenhouse password --config FILE`"
        )
    elif password is None:
        yield Finding(
            "note", "page", "nothing can be changed from it until you run `greenhouse password --config FILE`"
        )
    with (
        suppress(OSError, ValueError, LookupError, TypeError, HTTPException),
        closing(HTTPConnection(host, web.port, 3)) as page,
    ):
        page.request("GET", "/health")
        if json.load(page.getresponse())["site"] == config.site.name:
            yield Finding("ok", "page", f"at {public_address(config, listening, web.port)}")
            return
    yield Finding(
        "FAIL", "page", f"this site's page is not on port {web.port}; give it a free web.port, and restart `run`"
    )


def _broker_and_stations(path: Path, config: Config, clock: Clock) -> Iterator[Finding]:
    heard, devices = None, config.devices
    # Beside each device's commands, where no firmware acts on it.
    beside = (d.port.command_topic.rpartition("/")[0] + "/doctor" for d in devices if d.dialect != "plain")
    discovery = [f"{config.home_assistant.prefix}/doctor"] if config.home_assistant.enabled else []
    probes = list(dict.fromkeys([prefix(config.site.name) + "doctor", *beside, *discovery]))
    if any(device.dialect == "plain" for device in devices):
        yield Finding(
            "note", "broker", "the right to command plain devices is not checked, since a test could move one"
        )
    with Connection(config.mqtt, config.site.name, "doctor", clock, [*listening.topics(config), *probes]) as connection:
        if problem := listening.reach(connection):
            yield Finding("FAIL", "broker", problem)
        else:
            heard = listening.listen(config, connection)
            yield from _rights(connection, probes)
            yield from _services(path, config, heard, clock.now())
    if is_running(config.site.state_dir, "run"):
        yield from stations.through_the_service(config, heard, clock.now())
        yield from _page(config)
    else:
        yield from stations.by_asking_them(config, clock)


def _basics(config: Config, clock: Clock) -> Iterator[Finding]:
    unset = (
        "not set from the network yet, so the times in the history may be wrong; check the network, and `timedatectl`"
    )
    yield (
        Finding("ok", "clock", f"{utc(clock.now()):%Y-%m-%d %H:%M} UTC")
        if clock.is_trusted()
        else Finding("note", "clock", unset)
    )
    yield Finding("ok", "model", Installed(config.site.state_dir).load().name)


def examine(path: Path) -> Iterator[Finding]:
    log.setLevel(logging.ERROR)
    config, clock = load_config(path), Clock()
    checks = {
        "config": _files(path, config),
        "alarms": protection(config),
        "model": _basics(config, clock),
        "disk": _disk(config),
    }
    for subject, check in (checks | {"broker": _broker_and_stations(path, config, clock)}).items():
        try:
            yield from check
        except (UserError, OSError) as error:
            yield Finding("FAIL", subject, str(error))
