"""Real parts for the tests: brokers, a subscriber that is not our client, and the installed command."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import paho.mqtt.client as paho
import pytest

from greenhouse_training.demo.broker import LOOPBACK, free_port

GREENHOUSE = str(Path(sys.executable).with_name("greenhouse"))
NOON = 1_780_315_200  # 2026-06-01 12:00 UTC


def greenhouse(*arguments, **options):
    return subprocess.run([GREENHOUSE, *map(str, arguments)], capture_output=True, text=True, **options)


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def finish_downloads():
    """Wait for the consoles' threads, which read the loggers after each poll."""
    for thread in threading.enumerate():
        if thread.name.startswith("poll "):
            thread.join()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


class Mosquitto:
    def __init__(self, folder):
        self.program = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
        if not self.program:
            pytest.skip("Mosquitto is not installed")
        self.folder, self.port, self.process = folder, free_port(), None

    def start(self, *settings):
        config = self.folder / "mosquitto.conf"
        lines = [
            f"user {getpass.getuser()}",
            f"listener {self.port} {LOOPBACK}",
            *(settings or ["allow_anonymous true"]),
        ]
        config.write_text("\n".join(lines) + "\n")
        self.process = subprocess.Popen([self.program, "-c", config], stderr=subprocess.DEVNULL)
        eventually(lambda: is_listening(self.port))

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()


class Subscriber:
    def __init__(self, port, topic="#"):
        self.messages, subscribed = [], []
        self.client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        self.client.reconnect_delay_set(0.05, 0.05)
        self.client.on_socket_open = lambda _client, _data, sock: sock.setsockopt(
            socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
        )
        self.client.on_connect = lambda client, *_: client.subscribe(topic)
        self.client.on_subscribe = lambda *_: subscribed.append(True)
        self.client.on_message = lambda _client, _data, message: self.messages.append(message)
        self.client.connect(LOOPBACK, port)
        self.client.loop_start()
        eventually(lambda: subscribed)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def texts(self, topic):
        topic = topic[1:] if topic.startswith("/") else f"greenhouse/house1/{topic}"
        return [message.payload.decode() for message in self.messages if message.topic == topic]

    def json(self, topic):
        return [json.loads(text) for text in self.texts(topic)]


def write_config(folder, port, *more, inside="inside"):
    path = folder / "site.toml"
    path.write_text(
        f"""
[site]
name = "house1"
timezone = "Europe/London"
latitude = 51.5
longitude = 0
state_dir = "state"
[web]
port = 0
host = "{LOOPBACK}"
[mqtt]
host = "{LOOPBACK}"
port = {port}
[stations.inside]
port = "{folder / inside}"
"""
        + "\n".join(more)
    )
    return path
