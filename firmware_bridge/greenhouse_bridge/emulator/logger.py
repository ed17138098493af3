"""The data logger's ring of records, and its side of DMPAFT."""

import binascii
import struct
from collections import Counter
from collections.abc import Generator
from datetime import datetime

from greenhouse_bridge.emulator.frames import Fields, archive_record, with_crc

PAGES, PER_PAGE = 512, 5
SLOTS = PAGES * PER_PAGE
ACK, CANCEL = b"\x06", b"\x18"
ASKS_AGAIN = (b"\x15", b"\x21")

Dump = Generator[bytes, bytes, bytes]
"""Is sent each byte from the host, and yields the answer to it."""


class Logger:
    def __init__(self) -> None:
        self._ring = [b"\xff" * 52] * SLOTS
        self._written = 0
        self.bad_pages: Counter[int] = Counter()
        """How many more times each page of the ring is sent damaged."""

    def log(self, local_time: datetime, fields: Fields) -> None:
        self._ring[self._written % SLOTS] = archive_record(local_time, fields)
        self._written += 1

    def dump(self) -> Dump:
        stamp = yield ACK
        while len(stamp) < 6:
            stamp += yield b""
        if binascii.crc_hqx(stamp, 0):
            return CANCEL
        held = range(max(self._written - SLOTS, 0), self._written)
        first = next((n + 1 for n in held if self._ring[n % SLOTS][:4] == stamp[:4]), held.start)
        pages = range(first // PER_PAGE, -(-self._written // PER_PAGE)) if first < self._written else range(0)
        header = ACK + with_crc(struct.pack("<HH", len(pages), first % PER_PAGE))
        if not pages:
            return header
        reply = yield header
        for sequence, page in enumerate(pages):
            if reply != ACK:
                break
            while (reply := (yield self._page(sequence, page % PAGES))) in ASKS_AGAIN:
                pass
        return b""

    def _page(self, sequence: int, page: int) -> bytes:
        frame = with_crc(bytes([sequence % 256]) + b"".join(self._ring[page * PER_PAGE :][:PER_PAGE]) + bytes(4))
        self.bad_pages[page] -= 1
        return frame if self.bad_pages[page] < 0 else frame[:5] + bytes([frame[5] ^ 0x40]) + frame[6:]
