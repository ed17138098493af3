"""The WeatherLink Live's local API: one HTTP request gives the latest values of every transmitter that it hears.

It repeats a transmitter's last valid values for ever, so they count only while it says that it is receiving.
"""

import socket
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from greenhouse_bridge.davis import fields
from greenhouse_bridge.davis.console import Observation
from greenhouse_bridge.link import LinkError

PATH = "/v1/current_conditions"
ANSWER_SECONDS = 4.0
LARGEST_REPLY_BYTES = 64_000  # eight transmitters take under 10 kB
TRANSMITTERS = range(1, 9)
SENSOR_SUITE, OWN_SENSOR = 1, 4  # values of `data_structure_type`
RECEIVING = (0, 1)  # values of `rx_state`. At 1, up to 14 packets in a row are missing, which is under a minute
MM_PER_COUNT = {1: 0.254, 2: 0.2, 3: 0.1, 4: 0.0254}  # by `rain_size`
FIELDS = ("outside_temperature", "outside_humidity", "inside_temperature", "inside_humidity", "wind", "radiation")
"""Under a console's names: the sensor suite is "outside", and the box's own sensor "inside"."""


class BusyError(LinkError):
    """It hung up or said nothing, as it does while it answers someone else."""


class _Record(BaseModel):
    data_structure_type: int
    txid: int | None = None
    rx_state: int | None = None
    trans_battery_flag: int | None = None
    temp: FiniteFloat | None = None
    hum: FiniteFloat | None = None
    temp_in: FiniteFloat | None = None
    hum_in: FiniteFloat | None = None
    wind_speed_avg_last_2_min: FiniteFloat | None = None
    wind_speed_hi_last_10_min: FiniteFloat | None = None
    solar_rad: FiniteFloat | None = None
    rain_size: int | None = None
    rain_rate_last: FiniteFloat | None = None


class Conditions(BaseModel):
    """One reply."""

    ts: int = Field(ge=0, lt=2**63)
    """The box's own clock, in Unix seconds."""
    conditions: list[_Record]

    @property
    def suites(self) -> dict[int, _Record]:
        """By the number of the transmitter."""
        return {record.txid or 0: record for record in self.conditions if record.data_structure_type == SENSOR_SUITE}

    def observation(self, transmitter: int) -> Observation:
        """Raises LinkError if the box has not been told of that transmitter."""
        suites = self.suites
        if transmitter not in suites:
            known = ", ".join(map(str, sorted(suites))) or "none"
            raise LinkError(f"the WeatherLink Live has no transmitter {transmitter}, but {known}; check `transmitter`")
        suite = suites[transmitter]
        found: dict[str, float | None] = {}
        for own in (record for record in self.conditions if record.data_structure_type == OWN_SENSOR):
            found |= {"inside_temperature": _celsius(own.temp_in), "inside_humidity": own.hum_in}
        is_received = suite.rx_state in RECEIVING
        found |= _of_suite(suite) if is_received else {}
        is_low = bool(suite.trans_battery_flag) if is_received and suite.trans_battery_flag is not None else None
        values = {name: value for name, value in found.items() if value is not None}
        return Observation(values, console_battery_v=None, transmitter_battery_low=is_low)


class _Reply(BaseModel):
    data: Conditions


def _celsius(fahrenheit: float | None) -> float | None:
    return None if fahrenheit is None else (fahrenheit - 32) / 1.8


def _m_s(mph: float | None) -> float | None:
    return None if mph is None else fields.m_s(mph)


def _of_suite(suite: _Record) -> dict[str, float | None]:
    mm_per_count, counts = MM_PER_COUNT.get(suite.rain_size or 0), suite.rain_rate_last
    return {
        "outside_temperature": _celsius(suite.temp),
        "outside_humidity": suite.hum,
        "wind": _m_s(suite.wind_speed_avg_last_2_min),
        "gust": _m_s(suite.wind_speed_hi_last_10_min),
        "radiation": suite.solar_rad,
        "rain": None if mm_per_count is None or counts is None else mm_per_count * counts,
    }


def parse(reply: str) -> Conditions:
    try:
        return _Reply.model_validate_json(reply).data
    except ValidationError:
        raise LinkError("what answers is not a WeatherLink Live, or its reply is damaged; check `host`") from None


def fetch(host: str) -> str:
    """`host` may end in a port. Raises LinkError."""
    with closing(HTTPConnection(host, timeout=ANSWER_SECONDS)) as connection:
        try:
            connection.connect()
            reply = _reply_in_time(connection)
        except TimeoutError:
            raise LinkError(
                f"the WeatherLink Live at {host} does not answer; unplug it and take out a battery"
            ) from None
        except ConnectionResetError, HTTPException:
            reply = b""
        except OSError as error:
            cause = error.strerror or str(error)
            raise LinkError(
                f"the WeatherLink Live at {host} cannot be reached ({cause}); check its power and `host`"
            ) from None
    if not reply:
        raise BusyError(f"the WeatherLink Live at {host} sends empty replies; stop any other program that polls it")
    return reply.decode(errors="replace")


def _reply_in_time(connection: HTTPConnection) -> bytes:
    """The socket's own time-out starts again with each byte, so it would never end a trickle."""
    link, is_late = connection.sock, threading.Event()

    def hang_up() -> None:
        is_late.set()
        with suppress(OSError):
            link.shutdown(socket.SHUT_RDWR)

    deadline = threading.Timer(ANSWER_SECONDS, hang_up)
    deadline.daemon = True
    deadline.start()
    try:
        connection.request("GET", PATH)
        with connection.getresponse() as response:
            return response.read(LARGEST_REPLY_BYTES)
    finally:
        deadline.cancel()
        if is_late.is_set():
            raise TimeoutError
