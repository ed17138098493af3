"""Each real service in a process of its own, which takes one step whenever it is told the time."""

import logging
import multiprocessing
import os
import time
import tracemalloc
from unittest.mock import patch

from greenhouse_bridge.davis import console
from greenhouse_edge.config import load_config
from greenhouse_edge.system.clock import SteppedClock
from greenhouse_edge.system.errors import log
from tests.parts import finish_downloads
from tests.soak import meter

CUE_TOPIC = "homeassistant/status"
"""The controller ignores a cue here, and hears it after all that the forecaster sent in the same step."""
LISTEN, MEASURE, TRACE, ITEMISE, PLANT_A_LEAK = "listen", "measure", "trace", "itemise", "plant a leak"


def _step_forecaster(service, _cue):
    service.poll()
    finish_downloads()
    for _ in range(10):
        service.do_chores()


def _step_controller(service, cue):
    arrived, deadline = service.connection.receive(0), time.monotonic() + 5
    while cue and not any(m.payload == cue for m in arrived) and time.monotonic() < deadline:
        arrived += service.connection.receive(0.1)
    service.step(arrived)


def _serve(role, config, pipe):
    console.ANSWER_SECONDS, console.PACKET_SECONDS, console.QUIET_SECONDS = 0.4, 0.4, 0.02
    lines, clock = [], SteppedClock(0)
    handler = logging.Handler()
    handler.emit = lambda record: lines.append(record.getMessage())
    log.addHandler(handler)
    if role == "run":
        from greenhouse_edge.services.run import forecast_service as open_service
    else:
        from greenhouse_edge.services.control import control_service as open_service
    clock.time, clock.elapsed, _ = pipe.recv()
    with open_service(load_config(config), clock) as service:
        while True:
            pipe.send((service.connection.subscribed.is_set(), lines[:]))
            lines.clear()
            clock.time, clock.elapsed, cue = pipe.recv()
            if cue == LISTEN:
                service.listen(0)
            elif cue == MEASURE:
                pipe.send(meter.own_usage())
            elif cue == ITEMISE:
                pipe.send(meter.own_holdings())
            elif cue == TRACE:
                tracemalloc.start()
            elif cue == PLANT_A_LEAK:
                meter.plant_a_leak()
            elif cue is not None:
                (_step_forecaster if role == "run" else _step_controller)(service, cue)
                service.connection.send(f"done/{role}", cue.decode())


class Service:
    def __init__(self, role, config, clock):
        self.role, self.config, self.clock = role, config, clock
        self.process, self.log = None, []

    def start(self):
        self.pipe, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.get_context("spawn").Process(
            target=_serve, args=(self.role, self.config, theirs)
        )
        # What is freed is to count as free at once.
        with patch.dict(os.environ, GLIBC_TUNABLES="glibc.malloc.tcache_count=0"):
            self.process.start()
        theirs.close()
        self.ask(None)

    def tell(self, cue):
        self.pipe.send((self.clock.now(), self.clock.monotonic(), cue))

    def ask(self, cue):
        """A step, or with None only a look. Returns whether it has its broker; a crash raises EOFError."""
        self.tell(cue)
        return self._answer()

    def _answer(self):
        connected, lines = self.pipe.recv()
        self.log += lines
        return connected

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.join()
            self.process = None

    def usage(self):
        return self._report(MEASURE)

    def holdings(self):
        return self._report(ITEMISE)

    def _report(self, cue):
        self.tell(cue)
        report = self.pipe.recv()
        self._answer()
        return report

    def plant_a_leak(self):
        self.ask(PLANT_A_LEAK)
