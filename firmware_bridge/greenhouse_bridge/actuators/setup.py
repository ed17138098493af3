"""What the generators of a board's set-up work from. They raise ValueError for what a board cannot do."""

from typing import NamedTuple

from greenhouse_bridge.actuators.port import Address, Drive


class Channel[AddressType: Address](NamedTuple):
    """One device on a board."""

    name: str
    drive: Drive
    address: AddressType
    travel_seconds: float = 0.0
    """Of a position motor, from end to end."""


class Broker(NamedTuple):
    """How a board reaches the broker."""

    host: str
    port: int
    user: str | None
    password: str | None
