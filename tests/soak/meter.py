"""What a service holds, measured from inside its process."""

import ctypes
import gc
import os
import re
import sys
import tracemalloc
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import serial

STANDARD_ERROR = 2
PLANTED_BYTES = 200
OPENINGS_FOR_A_DESCRIPTOR = 5


class Usage(NamedTuple):
    bytes: int
    threads: int
    descriptors: int


class Holdings(NamedTuple):
    bytes_by_line: Counter
    threads: int
    descriptors: int


class _MallocInfo(ctypes.Structure):
    """glibc's mallinfo2."""

    _fields_ = [
        (name, ctypes.c_size_t)
        for name in ("arena", "ordblks", "smblks", "hblks", "hblkhd", "usmblks", "fsmblks", "uordblks", "ford", "keep")
    ]


def _bytes_of_small_objects():
    """They come from Python's own allocator, and not from malloc. It reports only to the standard error stream."""
    reading_end, writing_end = os.pipe()
    usual_stream = os.dup(STANDARD_ERROR)
    os.dup2(writing_end, STANDARD_ERROR)
    sys._debugmallocstats()
    os.dup2(usual_stream, STANDARD_ERROR)
    os.close(usual_stream)
    os.close(writing_end)
    with os.fdopen(reading_end) as report:
        return int(re.search(r"bytes in allocated blocks *= *([\d,]+)", report.read())[1].replace(",", ""))


def _drop_garbage():
    sys._clear_internal_caches()  # they keep up to 4096 names alive
    gc.collect()


def _threads_and_descriptors():
    return [len(list(Path("/proc/self", folder).iterdir())) for folder in ("task", "fd")]


def own_usage():
    """The bytes that have been handed out. In the resident size, free space in the heap would hide a small leak."""
    _drop_garbage()
    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = _MallocInfo
    heap = mallinfo2()
    return Usage(heap.uordblks + heap.hblkhd + _bytes_of_small_objects(), *_threads_and_descriptors())


def own_holdings():
    """The bytes of Python's objects and arrays, by the line that made them; and the threads and descriptors."""
    _drop_garbage()
    by_line = Counter({str(line.traceback): line.size for line in tracemalloc.take_snapshot().statistics("lineno")})
    return Holdings(by_line, *_threads_and_descriptors())


def plant_a_leak():
    """From now on, each opening of a port leaves some bytes behind, and every few leave a descriptor."""
    kept, real_open = [], serial.Serial.open

    def leaking_open(port):
        real_open(port)
        kept.append(bytearray(PLANTED_BYTES))
        if len(kept) % OPENINGS_FOR_A_DESCRIPTOR == 0:
            os.open(os.devnull, os.O_RDONLY)

    serial.Serial.open = leaking_open
