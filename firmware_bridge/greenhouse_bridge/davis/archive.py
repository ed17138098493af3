"""The logger's 52-byte records and the 267-byte pages that they are downloaded in."""

import struct
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from greenhouse_bridge.davis import fields
from greenhouse_bridge.davis.fields import PacketError

RECORD_SIZE, RECORDS_PER_PAGE, PAGE_SIZE = 52, 5, 267
_RECORD = struct.Struct("<HHhhh4xHHHhBBBB4xH10xB2s3s4x")


@dataclass(frozen=True)
class Record:
    """Units and field names are those of `Loop`."""

    local_time: datetime
    """The console's own clock at the end of the interval, without zone or daylight-saving flag."""
    outside_temperature: float | None
    outside_temperature_high: float | None
    outside_temperature_low: float | None
    outside_humidity: float | None
    inside_temperature: float | None
    inside_humidity: float | None
    pressure: float | None
    radiation: float | None
    radiation_high: float | None
    wind: float | None
    gust: float | None
    wind_packets: int
    extra_temperatures: tuple[float | None, ...]
    extra_humidities: tuple[float | None, ...]

    def field(self, name: str) -> float | None:
        """By the names of `console.Observation`."""
        if not name.startswith("extra_"):
            value: float | None = getattr(self, name)
            return None if name == "wind" and not self.wind_packets else value
        extras = self.extra_temperatures if "temperature" in name else self.extra_humidities
        return dict(enumerate(extras, start=1)).get(int(name[-1]))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self | None:
        """None for an unused slot, or a stamp that is no date."""
        if len(data) != RECORD_SIZE:
            raise PacketError(f"expected {RECORD_SIZE} bytes, got {len(data)}")
        day, clock, t_out, high, low, bar, sun, packets, t_in, h_in, h_out, wind, gust, sun_high, rev_a, hs, ts = (
            _RECORD.unpack(data)
        )
        try:
            local_time = datetime(2000 + (day >> 9), day >> 5 & 15, day & 31, *divmod(clock, 100))  # noqa: DTZ001
        except ValueError:
            return None
        return cls(
            local_time=local_time,
            outside_temperature=fields.celsius(t_out),
            outside_temperature_high=fields.celsius(high),
            outside_temperature_low=fields.celsius(low),
            outside_humidity=fields.percent(h_out),
            inside_temperature=fields.celsius(t_in),
            inside_humidity=fields.percent(h_in),
            pressure=fields.hpa(bar),
            radiation=fields.w_m2(sun),
            radiation_high=None if rev_a else fields.w_m2(sun_high),
            wind=fields.m_s(wind),
            gust=fields.m_s(gust),
            wind_packets=packets,
            extra_temperatures=() if rev_a else tuple(map(fields.extra_celsius, ts)),
            extra_humidities=() if rev_a else tuple(map(fields.percent, hs)),
        )


@dataclass(frozen=True)
class Page:
    sequence: int
    records: tuple[Record | None, ...]

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        fields.check_frame(data, PAGE_SIZE)
        starts = range(1, RECORD_SIZE * RECORDS_PER_PAGE, RECORD_SIZE)
        return cls(data[0], tuple(Record.from_bytes(data[start : start + RECORD_SIZE]) for start in starts))
