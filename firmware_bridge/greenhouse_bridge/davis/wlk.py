"""WeatherLink's monthly .wlk files."""

import re
import struct
from collections.abc import Iterator
from datetime import datetime, timedelta

from greenhouse_bridge.davis import fields
from greenhouse_bridge.davis.fields import PacketError

MAGIC = b"WDAT5."
_HEADER = struct.Struct("<16xi" + "hi" * 32)
_RECORD = struct.Struct("<B3xhh4xh2xhh4xh6xh54x")
_READING = 1


def _tenths(raw: int, highest: int) -> float | None:
    return raw / 10 if 0 <= raw <= 10 * highest else None


def readings(name: str, content: bytes) -> Iterator[tuple[datetime, tuple[float | None, ...]]]:
    """The local time at each interval's end; outside and inside °C, outside and inside %, wind and radiation."""
    named = re.search(r"((?:19|20)\d\d)-(0[1-9]|1[0-2])(?!\d)", name)
    if not named:
        raise PacketError("a .wlk file's year and month are only in its name; call it like 2024-06.wlk again")
    if len(content) < _HEADER.size:
        raise PacketError("the .wlk file is cut short")
    total, *index = _HEADER.unpack_from(content)
    if len(content) < _HEADER.size + total * _RECORD.size:
        raise PacketError(f"the .wlk file is cut short: it should hold {total} records; copy it again")
    first_day = datetime(int(named[1]), int(named[2]), 1)  # noqa: DTZ001
    for day, count, first in zip(range(31), index[2::2], index[3::2], strict=True):
        midnight = first_day + timedelta(day)
        if count and not (count > 0 and 0 <= first <= total - count and midnight.month == first_day.month):
            raise PacketError(f"the .wlk file's index of day {day + 1} is damaged, or its name gives the wrong month")
        start = _HEADER.size + first * _RECORD.size
        for kind, minutes, t_out, t_in, h_out, h_in, wind, sun in _RECORD.iter_unpack(
            content[start : start + count * _RECORD.size]
        ):
            if kind == _READING and 0 <= minutes <= 1440:
                mph = _tenths(wind, fields.FASTEST_MPH)
                air = fields.celsius(t_out), fields.celsius(t_in), _tenths(h_out, 100), _tenths(h_in, 100)
                yield (
                    midnight + timedelta(minutes=minutes),
                    (*air, mph and fields.m_s(mph), fields.w_m2(sun) if sun >= 0 else None),
                )
