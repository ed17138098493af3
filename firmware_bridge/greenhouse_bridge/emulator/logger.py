"""The data logger's ring of records, and its side of DMPAFT."""

import binascii
import math
import struct
from collections import Counter
from collections.abc import Generator
from datetime import datetime

from greenhouse_bridge.emulator.frames import BLANK, RECORD_SIZE, Fields, archive_record, with_crc

PAGES, PER_PAGE = 512, 5
SLOTS = PAGES * PER_PAGE
ACK, CANCEL = b"\x06", b"\x18"
ASKS_AGAIN = (b"\x15", b"\x21")  # sources disagree on which
STAMP_SIZE, CRC_SIZE = 4, 2
PAGE_PADDING = bytes(4)

type Dump = Generator[bytes, bytes, bytes]
"""Is sent each byte from the host, and yields the answer to it."""


class Logger:
    """Holds the newest 2560 records."""

    def __init__(self) -> None:
        self._ring = [BLANK * RECORD_SIZE] * SLOTS
        self._written = 0
        self.bad_pages: Counter[int] = Counter()
        """How many more times each page of the ring is sent damaged."""

    def log(self, local_time: datetime, fields: Fields) -> None:
        self._ring[self._written % SLOTS] = archive_record(local_time, fields)
        self._written += 1

    def dump(self) -> Dump:
        stamp = yield ACK
        while len(stamp) < STAMP_SIZE + CRC_SIZE:
            stamp += yield b""
        if binascii.crc_hqx(stamp, 0):
            return CANCEL
        held = range(max(self._written - SLOTS, 0), self._written)
        stamped = (number for number in held if self._ring[number % SLOTS].startswith(stamp[:STAMP_SIZE]))
        first = next(stamped, held.start - 1) + 1  # without that stamp, the oldest
        pages = range(first // PER_PAGE, math.ceil(self._written / PER_PAGE)) if first < self._written else range(0)
        header = ACK + with_crc(struct.pack("<HH", len(pages), first % PER_PAGE))
        if not pages:
            return header
        reply = yield header
        for sequence, page in enumerate(pages):
            if reply != ACK:
                break
            reply = yield self._page(sequence, page % PAGES)
            while reply in ASKS_AGAIN:
                reply = yield self._page(sequence, page % PAGES)
        return b""

    def _page(self, sequence: int, page: int) -> bytes:
        records = self._ring[page * PER_PAGE : (page + 1) * PER_PAGE]
        frame = bytearray(with_crc(bytes([sequence % 256]) + b"".join(records) + PAGE_PADDING))
        if self.bad_pages[page] > 0:
            self.bad_pages[page] -= 1
            frame[5] ^= 0x40  # one bit of the first record's temperature
        return bytes(frame)
