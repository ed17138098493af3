"""Alarms on their way to a person, and what `status`, `doctor` and /health say when that way is blocked."""

import json
import threading
import urllib.error
import urllib.request
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from greenhouse_training.demo.broker import free_port
from tests.parts import Subscriber, eventually, greenhouse, write_config

CURTAIN = '[[curtains]]\nname = "wall"\nkind = "side"\ndialect = "plain"\ntopic = "wall"\n'


class Phone(HTTPServer):
    """Takes notifications on /tell, unless it is out of reach, and heartbeats on /beat."""

    def __init__(self):
        phone, self.reachable, self.titles, self.beats = self, True, [], 0

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                phone.beats += 1
                self.answer(200)

            def do_POST(self):
                message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if reachable := phone.reachable:
                    phone.titles.append(message["title"])
                self.answer(200 if reachable else 500)

            def answer(self, status):
                self.send_response(status)
                self.end_headers()

        super().__init__(("127.0.0.1", 0), Handler)
        address = f"127.0.0.1:{self.server_port}"
        self.settings = f'notify = ["json://{address}/tell"]\nheartbeat_url = "http://{address}/beat"'
        threading.Thread(target=self.serve_forever, daemon=True).start()


@pytest.fixture
def phone():
    with Phone() as server:
        yield server
        server.shutdown()


class Site:
    """Both services as processes, with alarms that do not wait."""

    def __init__(self, folder, port, start, subscriber, alarms):
        self.config, self.page = write_config(folder, port, f"[alarms]\ndelay_minutes = 0\n{alarms}"), free_port()
        self.config.write_text(self.config.read_text().replace("[web]\nport = 0", f"[web]\nport = {self.page}"))
        self.config.chmod(0o600)
        self.subscriber, self._start, self.processes = subscriber, start, {}

    def start(self, role):
        topic = {"run": "reading", "control": "heartbeat"}[role]
        before = len(self.subscriber.texts(topic))
        self.processes[role] = self._start(role, "--config", self.config)
        eventually(lambda: len(self.subscriber.texts(topic)) > before)

    def stop(self, role):
        self.processes[role].terminate()
        self.processes[role].wait()

    def get(self, path):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            return json.load(opener.open(f"http://127.0.0.1:{self.page}/{path}"))
        except urllib.error.HTTPError as error:
            return json.load(error)

    def front_page(self):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return opener.open(f"http://127.0.0.1:{self.page}/").read().decode()

    def complains_everywhere(self, words):
        eventually(lambda: words in str(self.get("health")["problems"]))
        results = [greenhouse(command, "--config", self.config) for command in ("status", "doctor")]
        return [(result.returncode, words in result.stdout) for result in results] == [(1, True)] * 2


@pytest.fixture
def site(tmp_path, inside, mosquitto, start):
    mosquitto.start()
    with ExitStack() as stack:
        subscriber = stack.enter_context(Subscriber(mosquitto.port))
        yield lambda alarms="": Site(tmp_path, mosquitto.port, start, subscriber, alarms)


def test_a_frost_that_could_not_be_delivered_arrives_later_with_its_end(site, inside, phone):
    house, phone.reachable = site(phone.settings), False
    inside.fields |= {"outside_temperature": 5}
    house.start("run")
    house.start("control")
    assert house.complains_everywhere("cannot deliver")

    beats = phone.beats
    house.stop("run")
    inside.fields |= {"outside_temperature": 12}
    house.start("run")
    eventually(
        lambda: any(alarm["name"] == "frost" and not alarm["active"] for alarm in house.subscriber.json("alarm"))
    )
    house.stop("control")
    assert phone.beats == beats

    phone.reachable = True
    house.start("control")
    eventually(lambda: any("frost" in title and "cleared" in title for title in phone.titles))
    eventually(lambda: phone.beats > beats)
    assert ("frost" in phone.titles[0], "ALARM" in phone.titles[0]) == (True, True)


def test_an_acknowledged_frost_is_still_shown_after_a_restart(site, inside):
    house = site()
    inside.fields |= {"outside_temperature": 5}
    house.start("run")
    house.start("control")
    eventually(lambda: house.subscriber.json("alarm"))
    house.subscriber.client.publish("greenhouse/house1/alarm/acknowledge", "{}")
    eventually(lambda: house.subscriber.json("alarm")[-1]["acknowledged"])
    for role in ("control", "run"):
        house.stop(role)
    for role in ("control", "run"):
        house.start(role)
    assert eventually(lambda: all(text in house.front_page() for text in ("Too cold", "It is acknowledged")))
    status = greenhouse("status", "--config", house.config)
    assert (status.returncode, "ALARM     frost" in status.stdout) == (1, True)


def test_a_stopped_controller_is_a_problem_even_without_equipment(site):
    house = site()
    house.start("run")
    assert house.get("health")["healthy"]
    house.start("control")
    house.stop("control")
    assert house.complains_everywhere("nobody is watching")


@pytest.mark.parametrize(("alarms", "healthy"), [("", False), ("watched_elsewhere = true", True)])
def test_a_hot_house_needs_a_watcher_even_if_it_never_had_one(site, inside, alarms, healthy):
    house = site(alarms)
    inside.fields |= {"outside_temperature": 41}
    house.start("run")
    eventually(lambda: "41.0" in house.front_page() and house.subscriber.json("forecast"))
    assert house.get("health")["healthy"] == healthy


@pytest.mark.parametrize(("shadow", "level"), [("false", "FAIL"), ("true", "note")])
def test_doctor_names_curtains_without_wind_and_alarms_without_an_address(tmp_path, inside, mosquitto, shadow, level):
    mosquitto.start()
    config = write_config(tmp_path, mosquitto.port, CURTAIN, f"[control]\nshadow = {shadow}")
    said = greenhouse("doctor", "--config", config).stdout
    assert f"{level}  storms: there is no source of wind" in said
    assert f"{level}  alarms: nobody is notified" in said


def test_a_test_notification_is_sent_and_its_failure_is_named(tmp_path, phone):
    assert "nobody to notify" in greenhouse("test-alarm", "--config", write_config(tmp_path, 1)).stderr
    config = write_config(tmp_path, 1, "[alarms]", phone.settings)
    assert (greenhouse("test-alarm", "--config", config).returncode, phone.titles) == (0, ["house1: test"])
    phone.reachable = False
    failed = greenhouse("test-alarm", "--config", config)
    assert (failed.returncode, "entry 1 of alarms.notify: cannot deliver" in failed.stdout) == (1, True)
    assert str(phone.server_port) not in failed.stdout + failed.stderr
