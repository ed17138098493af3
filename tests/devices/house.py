"""The real control service, a real broker and stand-in boards, on one simulated clock."""

import json
from contextlib import ExitStack

from click.testing import CliRunner

from greenhouse_edge.cli.main import main
from greenhouse_edge.config import load_config
from greenhouse_edge.messages import Reading
from greenhouse_edge.services.control import control_service
from greenhouse_edge.system.clock import SteppedClock, utc
from tests.devices.board import SYNC
from tests.devices.esphome import ESPHome
from tests.devices.shelly import Shelly
from tests.devices.tasmota import Tasmota
from tests.parts import NOON, write_config

TICK_SECONDS = 5
OURS = "greenhouse/house1/"


def table(kind, /, **keys):
    return f"[[{kind}]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


def device(dialect, name, number=1, topic="board"):
    own = {"tasmota": {"channel": number}, "esphome": {"entity": name}, "shelly": {"channel": number}}[dialect]
    return {"name": name, "dialect": dialect, "topic": topic, **own}


def fans(dialect, count, topic="board"):
    return "".join(table("fans", **device(dialect, f"{topic}{n}", n, topic)) for n in range(1, count + 1))


def wall(dialect, **keys):
    own = {"first_relay": 5} if dialect == "tasmota" else {}
    return table("curtains", kind="side", **device(dialect, "wall") | own | keys)


def wall_of(board):
    return next(iter(board.curtains.values()))


def device_setup(config, *arguments):
    return CliRunner().invoke(main, ["device-setup", "--config", str(config), *map(str, arguments)])


class House:
    def __init__(self, folder, port):
        self.folder, self.port = folder, port
        self.clock = SteppedClock(NOON)
        self.boards, self.service, self._running = [], None, ExitStack()
        self.weather = {"t_in": 22, "h_in": 60, "wind": 2}
        self.safe = {}
        """By output, in place of the safe state that the controller takes from the weather."""
        self.withheld = set()
        """Outputs of which the controller is to ask nothing."""
        self.published = {}

    def configure(self, *tables):
        self.config = write_config(self.folder, self.port, *tables)

    def setup_of(self, topic):
        result = device_setup(self.config, "--broker", "pi.example", topic)
        assert result.exit_code == 0, result.output
        return result.stdout

    def install(self, dialect, topic="board", setup=None, **hardware):
        """A new board, with the set-up that is generated for it."""
        board = {"tasmota": Tasmota, "esphome": ESPHome, "shelly": Shelly}[dialect](
            self.port, setup or self.setup_of(topic), **hardware
        )
        board.time = self.boards[0].time if self.boards else 0
        board.power_on()
        self.boards.append(board)
        return board

    def start(self):
        self.service = self._running.enter_context(control_service(load_config(self.config), self.clock))
        assert self.service.connection.subscribed.wait(20)
        drives, connection = self.service.core.drives, self.service.connection
        command, publish = drives.command, connection.publish

        def with_our_safe_states(demands, *more):
            asked = {output: demand for output, demand in demands.items() if output not in self.withheld}
            ours = {output: asked[output]._replace(safe=safe) for output, safe in self.safe.items() if output in asked}
            return command(asked | ours, *more)

        def noting(message, *more, **keys):
            self.published[message.topic] = message
            publish(message, *more, **keys)

        drives.command, connection.publish = with_our_safe_states, noting
        self.read()

    def stop(self):
        self._running.close()
        self.service = None

    def close(self):
        self.stop()
        for board in self.boards:
            board.disconnect()

    @property
    def devices(self):
        return self.published["actuators"].devices

    def read(self, **weather):
        self.weather |= weather
        self.service.connection.send(
            OURS + "reading", Reading(time=utc(self.clock.now()), **self.weather).model_dump_json()
        )

    def override(self, **levels):
        self.service.connection.send(OURS + "control/override", json.dumps(levels | {"minutes": 120}))

    def run(self, seconds):
        for _ in range(seconds // TICK_SECONDS):
            if self.service:
                self._exchange()
            self.clock.advance(TICK_SECONDS)
            for board in self.boards:
                board.run(TICK_SECONDS)
            if self.service and self.clock.now() % 60 == 0:
                self.read()

    def _exchange(self):
        """The service hears all that the boards have said, takes a step, and they hear all that it says."""
        connection, arrived = self.service.connection, []
        for board in self.boards:
            board.flush()
        connection.send(OURS + "status", SYNC)
        while not any(message.payload == SYNC.encode() for message in arrived):
            more = connection.receive(20)
            assert more, "the broker does not answer"
            arrived += more
        self.service.step(arrived)
        mark = str(self.clock.monotonic())  # a board that has just connected may still hear the one before
        connection.send(SYNC, mark)
        for board in self.boards:
            board.listen_until_sync(mark)
