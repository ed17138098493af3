"""Two houses with one name on one broker, and one house that only looks like two. Each folder is a computer."""

import shutil
import signal
import socket
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest

from greenhouse_bridge.emulator import Emulator
from greenhouse_edge.config import load_config
from greenhouse_edge.services.control import control_service
from greenhouse_edge.services.run import forecast_service
from greenhouse_edge.system.clock import Clock
from tests.parts import Subscriber, eventually, write_config

COLD, HOT = 12, 40
REFUSED = "already uses the site.name 'house1'"


class Farm:
    def __init__(self, folder, broker, start, stack):
        self.folder, self.broker, self._start, self._stack = folder, broker, start, stack
        self.configs = {}

    def listen(self):
        self.heard = self._stack.enter_context(Subscriber(self.broker.port))

    def computer(self, name, t_in):
        folder = self.folder / name
        folder.mkdir()
        self._stack.enter_context(Emulator(folder / "inside", {"outside_temperature": t_in, "outside_humidity": 60}))
        fan = f'[[fans]]\nname = "fan"\ndialect = "plain"\ntopic = "{name}/fan"'
        config = self.configs[name] = write_config(folder, self.broker.port, fan)
        config.write_text(config.read_text().replace("[web]", "poll_seconds = 10\n[web]"))

    def start(self, name, role):
        return self._start(role, "--config", self.configs[name])

    def working(self, name, role):
        """Started, and heard from."""
        topic = "reading" if role == "run" else f"/{name}/fan"
        before = len(self.heard.texts(topic))
        service = self.start(name, role)
        eventually(lambda: len(self.heard.texts(topic)) > before)
        eventually(lambda: (self.folder / name / f"state/{role}-name.json").exists())
        return service

    def temperatures(self):
        return {reading["t_in"] for reading in self.heard.json("reading")}


def is_refused(service):
    return service.wait(30) == 1 and REFUSED in service.log.read_text() and "Traceback" not in service.log.read_text()


@pytest.fixture
def farm(tmp_path, mosquitto, start):
    with ExitStack() as stack:
        mosquitto.start()
        farm = Farm(tmp_path, mosquitto, start, stack)
        farm.listen()
        farm.computer("first", COLD)
        farm.computer("second", HOT)
        yield farm


def test_the_second_house_is_refused_even_while_the_first_restarts(farm):
    run, control = farm.working("first", "run"), farm.working("first", "control")
    assert all(map(is_refused, [farm.start("second", role) for role in ("run", "control")]))
    assert farm.heard.texts("status") == farm.heard.texts("control/status") == ["online"]
    run.kill()
    assert is_refused(farm.start("second", "run"))
    farm.working("first", "run")
    assert (farm.temperatures(), farm.heard.texts("/second/fan"), control.poll()) == ({COLD}, [], None)


def test_the_second_house_does_not_follow_a_first_that_has_no_controller(farm):
    farm.working("first", "run")
    assert is_refused(farm.start("second", "run"))
    assert is_refused(farm.start("second", "control"))
    assert farm.heard.texts("/second/fan") == []


def test_a_second_house_without_a_controller_does_not_feed_the_first_while_that_restarts(farm):
    run = farm.working("first", "run")
    farm.working("first", "control")
    assert is_refused(farm.start("second", "run"))
    run.kill()
    assert is_refused(farm.start("second", "run"))
    assert farm.temperatures() == {COLD}


def test_a_controller_stops_when_its_own_run_shows_it_to_be_a_second_house(farm):
    farm.working("first", "run")
    control = farm.working("second", "control")
    assert is_refused(farm.start("second", "run")) and is_refused(control)


def test_the_first_house_gets_its_name_back_after_a_power_cut(farm):
    farm.working("first", "run").kill()
    second = farm.working("second", "run")
    first = farm.start("first", "run")
    assert is_refused(second)
    eventually(lambda: farm.heard.json("reading")[-1]["t_in"] == COLD and farm.heard.texts("status")[-1] == "online")
    assert first.poll() is None


def test_a_copied_card_is_a_second_house(farm):
    first = farm.working("first", "run")
    being_written = shutil.ignore_patterns("history.*")
    shutil.copytree(farm.folder / "first/state", farm.folder / "second/state", ignore=being_written)
    assert is_refused(farm.start("second", "run"))
    assert (farm.temperatures(), first.poll()) == ({COLD}, None)


@pytest.mark.parametrize("from_a_backup", [False, True])
def test_a_new_pi_takes_over_from_a_dead_one_beside_a_controller_elsewhere(farm, from_a_backup):
    farm.computer("office", COLD)
    old, control = farm.working("first", "run"), farm.working("office", "control")
    old.send_signal(signal.SIGSTOP)  # as after a power cut, the broker still takes it for online
    if from_a_backup:
        shutil.copytree(farm.folder / "first/state", farm.folder / "second/state")
    new = farm.working("second", "run")
    eventually(lambda: any("40.0 °C" in decision["reason"] for decision in farm.heard.json("control")))
    old.kill()
    eventually(lambda: farm.heard.texts("status")[-2:] == ["offline", "online"])
    assert (new.poll(), control.poll()) == (None, None)


def test_renaming_the_computer_does_not_part_its_services(farm, monkeypatch):
    run = farm.working("first", "run")
    monkeypatch.setattr(socket, "gethostname", lambda: "renamed")
    with control_service(load_config(farm.configs["first"]), Clock()) as control:
        eventually(lambda: control.step(control.connection.receive(0.05)) or farm.heard.texts("/first/fan"))
    assert "renamed" in {claim["host"] for claim in farm.heard.json("claim")}
    assert run.poll() is None


def test_a_slow_disk_cannot_hold_up_the_connection(farm, monkeypatch):
    readers, open_file = set(), Path.open

    def noting_the_thread(path, *arguments, **options):
        if farm.folder in path.parents:
            readers.add(threading.current_thread())
        return open_file(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", noting_the_thread)
    with forecast_service(load_config(farm.configs["first"]), Clock()) as run:
        assert run.connection.subscribed.wait(20)
        assert is_refused(farm.start("second", "run"))
    assert readers == {threading.current_thread()}


def test_houses_that_start_without_the_broker_settle_it_when_it_comes(farm):
    farm.broker.kill()
    services = {name: farm.start(name, "run") for name in ("first", "second")}
    eventually(lambda: all("cannot connect" in service.log.read_text() for service in services.values()))
    farm.broker.start()
    loser = eventually(lambda: [name for name, service in services.items() if service.poll() is not None])[0]
    assert is_refused(services.pop(loser))
    farm.listen()
    eventually(lambda: farm.heard.client.publish("greenhouse/house1/refresh") and farm.temperatures())
    assert farm.temperatures() == {HOT if loser == "first" else COLD}
