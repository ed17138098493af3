"""Packets and records as a console writes them. Fields are metric, and dashed where absent."""

import binascii
import struct
from collections.abc import Callable, Mapping
from datetime import datetime

type Fields = Mapping[str, float]

BYTE, WORD, SIGNED_WORD = "<B", "<H", "<h"
DASHED = {BYTE: 255, WORD: 32767, SIGNED_WORD: 32767}
BLANK = b"\xff"
RECORD_SIZE = 52
EXTRA_STATIONS = 7
# What is not emulated is constant.
PRESSURE = 29920  # thousandths of an inch of mercury
SOUTH = 180
CONSOLE_BATTERY = 802  # 4.7 V
MOSTLY_CLEAR = 8
SUNRISE, SUNSET = 630, 1830
WIND_PACKETS = 117  # in five minutes of perfect reception


def with_crc(data: bytes) -> bytes:
    return data + struct.pack(">H", binascii.crc_hqx(data, 0))


def _tenths_fahrenheit(celsius: float) -> float:
    return celsius * 18 + 320


def _fahrenheit_plus_90(celsius: float) -> float:
    return celsius * 1.8 + 122


def _mph(m_s: float) -> float:
    return m_s / 0.44704


def _tenths_mph(m_s: float) -> float:
    return 10 * _mph(m_s)


def _put(frame: bytearray, offset: int, form: str, value: float | None, wire: Callable[[float], float] = float) -> None:
    try:
        struct.pack_into(form, frame, offset, DASHED[form] if value is None else round(wire(value)))
    except struct.error, OverflowError:  # off the sensor's scale
        struct.pack_into(form, frame, offset, DASHED[form])


def loop_packet(
    fields: Fields, second_kind: bool = False, battery_low: bool = False, mm_per_tip: float = 0.254
) -> bytes:
    steady_barometer = b"\x00"
    frame = bytearray(b"LOO" + steady_barometer + bytes([second_kind]) + BLANK * 90 + b"\n\r")
    _put(frame, 7, WORD, PRESSURE)
    _put(frame, 9, SIGNED_WORD, fields.get("inside_temperature"), _tenths_fahrenheit)
    _put(frame, 11, BYTE, fields.get("inside_humidity"))
    _put(frame, 12, SIGNED_WORD, fields.get("outside_temperature"), _tenths_fahrenheit)
    _put(frame, 14, BYTE, fields.get("wind"), _mph)
    _put(frame, 16, WORD, SOUTH if "wind" in fields else None)
    _put(frame, 33, BYTE, fields.get("outside_humidity"))
    if "rain" in fields:
        _put(frame, 41, WORD, fields["rain"] / mm_per_tip)
    _put(frame, 44, WORD, fields.get("radiation"))
    frame[46:56] = bytes(10)  # no totals of rain
    if second_kind:
        _finish_loop2(frame, fields)
    else:
        _finish_loop(frame, fields, battery_low)
    return with_crc(bytes(frame))


def _finish_loop(frame: bytearray, fields: Fields, battery_low: bool) -> None:
    _put(frame, 5, WORD, 0)  # the next archive slot
    _put(frame, 15, BYTE, fields.get("wind"), _mph)  # the 10-minute mean
    for station in range(EXTRA_STATIONS):
        _put(frame, 18 + station, BYTE, fields.get(f"extra_temperature_{station + 1}"), _fahrenheit_plus_90)
        _put(frame, 34 + station, BYTE, fields.get(f"extra_humidity_{station + 1}"))
    frame[70:86] = bytes(16)  # no alarms
    _put(frame, 86, BYTE, battery_low)
    _put(frame, 87, WORD, CONSOLE_BATTERY)
    _put(frame, 89, BYTE, MOSTLY_CLEAR)
    _put(frame, 90, BYTE, 0)  # the forecast's rule
    _put(frame, 91, WORD, SUNRISE)
    _put(frame, 93, WORD, SUNSET)


def _finish_loop2(frame: bytearray, fields: Fields) -> None:
    _put(frame, 18, WORD, fields.get("wind"), _tenths_mph)  # the 10-minute mean
    _put(frame, 20, WORD, fields.get("wind"), _tenths_mph)  # the 2-minute mean
    _put(frame, 22, WORD, fields.get("wind"), _mph)  # the gust


def archive_record(local_time: datetime, fields: Fields) -> bytes:
    frame = bytearray(BLANK * RECORD_SIZE)
    date = local_time.day | local_time.month << 5 | (local_time.year - 2000) << 9
    struct.pack_into("<HH", frame, 0, date, local_time.hour * 100 + local_time.minute)
    for offset in (4, 6, 8):  # the mean, the highest and the lowest
        _put(frame, offset, SIGNED_WORD, fields.get("outside_temperature"), _tenths_fahrenheit)
    frame[10:14] = bytes(4)  # no rain
    _put(frame, 14, WORD, PRESSURE)
    for offset in (16, 30):  # the mean and the highest
        _put(frame, offset, WORD, fields.get("radiation"))
    _put(frame, 18, WORD, WIND_PACKETS if "wind" in fields else 0)
    _put(frame, 20, SIGNED_WORD, fields.get("inside_temperature"), _tenths_fahrenheit)
    _put(frame, 22, BYTE, fields.get("inside_humidity"))
    _put(frame, 23, BYTE, fields.get("outside_humidity"))
    _put(frame, 24, BYTE, fields.get("wind"), _mph)
    _put(frame, 25, BYTE, fields.get("wind", 0), _mph)  # the gust, which is 0 and not dashed without wind
    _put(frame, 42, BYTE, 0)  # revision B
    return bytes(frame)
