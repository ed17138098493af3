"""A Davis console on a pseudo-terminal.

It is written from the protocol and shares no code with the reader, so that it cannot share the reader's mistakes.
"""

import binascii
import os
import re
import select
import struct
import threading
import time
import tty
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

ACK, NAK = b"\x06", b"\x21"
Fields = Mapping[str, float]


def _with_crc(data: bytes) -> bytes:
    return data + struct.pack(">H", binascii.crc_hqx(data, 0))


def _tenths_fahrenheit(celsius: float) -> float:
    return celsius * 18 + 320


def _mph(m_s: float) -> float:
    return m_s / 0.44704


def _put(frame: bytearray, offset: int, form: str, value: float | None, wire: Callable[[float], float] = float) -> None:
    dashed = 255 if form == "B" else 32767
    try:
        struct.pack_into("<" + form, frame, offset, dashed if value is None else round(wire(value)))
    except (struct.error, OverflowError):  # off the sensor's scale
        struct.pack_into("<" + form, frame, offset, dashed)


def loop_packet(fields: Fields, second_kind: bool = False, battery_low: bool = False) -> bytes:
    """Fields are metric, and dashed where absent."""
    frame = bytearray(b"LOO\x00" + bytes([second_kind]) + b"\xff" * 90 + b"\n\r")
    struct.pack_into("<H", frame, 7, 29920)
    _put(frame, 9, "h", fields.get("inside_temperature"), _tenths_fahrenheit)
    _put(frame, 11, "B", fields.get("inside_humidity"))
    _put(frame, 12, "h", fields.get("outside_temperature"), _tenths_fahrenheit)
    _put(frame, 14, "B", fields.get("wind"), _mph)
    _put(frame, 16, "H", 180 if "wind" in fields else None)
    _put(frame, 33, "B", fields.get("outside_humidity"))
    _put(frame, 44, "H", fields.get("radiation"))
    frame[41:43], frame[46:56] = bytes(2), bytes(10)  # no rain
    if second_kind:
        for offset in (18, 20):
            _put(frame, offset, "H", fields.get("wind"), lambda speed: 10 * _mph(speed))
        _put(frame, 22, "H", fields.get("wind"), _mph)
    else:
        frame[5:7], frame[70:86] = bytes(2), bytes(16)  # first archive slot; no alarms
        _put(frame, 15, "B", fields.get("wind"), _mph)
        for n in range(7):
            _put(frame, 18 + n, "B", fields.get(f"extra_temperature_{n + 1}"), lambda celsius: celsius * 1.8 + 122)
            _put(frame, 34 + n, "B", fields.get(f"extra_humidity_{n + 1}"))
        struct.pack_into("<BHBBHH", frame, 86, battery_low, 802, 8, 0, 630, 1830)
    return _with_crc(bytes(frame))


class Emulator:
    """Appears at `path` while plugged in. Set its attributes at any time to change its weather and its faults."""

    def __init__(self, path: Path, fields: Fields | None = None) -> None:
        self.path = path
        self.fields: Fields = fields or {}
        self.station_type = 17
        self.packet_seconds = 0.0  # 2.5 on a real console
        self.has_loop2 = True
        self.battery_low = False
        self.in_setup = False
        self.wake_ups_to_ignore = 0
        self.line: Callable[[bytes], bytes] = bytes
        """What the cable does to each answer."""
        self._eeprom = bytearray(4096)
        self._eeprom[0x17], self._eeprom[0x2D] = 1, 5  # listen to transmitter 1; archive every 5 minutes
        self._eeprom[0x19:0x29] = b"\x00\xff" + b"\x0a\xff" * 7
        self._stream: list[bool] = []
        self._thread: threading.Thread | None = None

    def __enter__(self) -> Self:
        self.plug_in()
        return self

    def __exit__(self, *_: object) -> None:
        self.unplug()

    def plug_in(self) -> None:
        self._console_end, self._host_end = os.openpty()
        self._unplugged, self._unplug = os.pipe()
        tty.setraw(self._host_end)
        os.set_blocking(self._console_end, False)
        self.path.symlink_to(os.ttyname(self._host_end))
        self._thread = threading.Thread(target=self._serve, name="console emulator", daemon=True)
        self._thread.start()

    def unplug(self) -> None:
        if self._thread:
            os.close(self._unplug)
            self._thread.join()
            self._thread = None
            self.path.unlink()
            for descriptor in (self._console_end, self._host_end, self._unplugged):
                os.close(descriptor)

    def send(self, data: bytes) -> None:
        with suppress(BlockingIOError):  # nobody is listening
            os.write(self._console_end, self.line(data))

    def _serve(self) -> None:
        typed, due = b"", 0.0
        while True:
            wait = max(due - time.monotonic(), 0) if self._stream else None
            ready = select.select([self._console_end, self._unplugged], [], [], wait)[0]
            if self._unplugged in ready:
                return
            if ready:
                self._stream.clear()
                *lines, typed = re.split(b"[\n\r]", typed + os.read(self._console_end, 1024))
                for line in lines:
                    self.send(self._answer(line))
                due = 0.0
            else:
                self.send(loop_packet(self.fields, self._stream.pop(0), self.battery_low))
                due = time.monotonic() + self.packet_seconds

    def _answer(self, line: bytes) -> bytes:
        if not line:
            self.wake_ups_to_ignore -= 1
            return b"\n\r" if self.wake_ups_to_ignore < 0 else b""
        if line == b"WRD\x12\x4d":
            return ACK + bytes([self.station_type])
        if asked := re.fullmatch(rb"EEBRD ([0-9A-F]+) ([0-9A-F]+)", line):
            start, count = (int(number, 16) for number in asked.groups())
            return ACK + _with_crc(bytes(self._eeprom[start : start + count]))
        if (asked := re.fullmatch(rb"(?:LOOP|LPS ([123])) (\d{1,4})", line)) and (self.has_loop2 or not asked[1]):
            kinds = {b"2": [True], b"3": [False, True]}.get(asked[1], [False])
            self._stream = [] if self.in_setup else (kinds * int(asked[2]))[: int(asked[2])]
            return ACK
        return NAK
