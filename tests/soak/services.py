"""Each real service in a process of its own, which takes one step whenever it is told the time."""

import ctypes
import gc
import logging
import multiprocessing
import os
import sys
import time
import tracemalloc
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import serial

from greenhouse_bridge.davis import console
from greenhouse_edge.config import load_config
from greenhouse_edge.system.clock import SteppedClock
from greenhouse_edge.system.errors import log
from tests.parts import finish_downloads

CUE_TOPIC = "homeassistant/status"
"""The controller ignores a cue here, and hears it after all that the forecaster sent in the same step."""
LISTEN, MEASURE, TRACE, PLANT_A_LEAK = "listen", "measure", "trace", "plant a leak"
PLANTED_BYTES = 4000  # each time that a port is opened


class Usage(NamedTuple):
    bytes: int
    threads: int
    descriptors: int


class _MallocInfo(ctypes.Structure):
    """glibc's mallinfo2."""

    _fields_ = [
        (name, ctypes.c_size_t)
        for name in ("arena", "ordblks", "smblks", "hblks", "hblkhd", "usmblks", "fsmblks", "uordblks", "ford", "keep")
    ]


def _own_usage():
    """The bytes that malloc has handed out. In the resident size, free space in the heap would hide a small leak.

    While Python traces its objects and arrays, only those count. That leaves out the caches of libraries in C.
    """
    sys._clear_internal_caches()  # they keep up to 4096 names alive
    gc.collect()
    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = _MallocInfo
    heap = mallinfo2()
    threads, descriptors = (len(list(Path("/proc/self", folder).iterdir())) for folder in ("task", "fd"))
    traced, _peak = tracemalloc.get_traced_memory()
    return Usage(traced or heap.uordblks + heap.hblkhd, threads, descriptors)


def _plant_a_leak():
    kept, real_open = [], serial.Serial.open

    def leaking_open(port):
        real_open(port)
        kept.append(bytearray(PLANTED_BYTES))

    serial.Serial.open = leaking_open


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
                pipe.send(_own_usage())
            elif cue == TRACE:
                tracemalloc.start()
            elif cue == PLANT_A_LEAK:
                _plant_a_leak()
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
        # Python's objects are to come from malloc too, and what is freed is to count as free at once.
        with patch.dict(os.environ, PYTHONMALLOC="malloc", GLIBC_TUNABLES="glibc.malloc.tcache_count=0"):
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
        self.tell(MEASURE)
        usage = self.pipe.recv()
        self._answer()
        return usage

    def plant_a_leak(self):
        self.ask(PLANT_A_LEAK)
