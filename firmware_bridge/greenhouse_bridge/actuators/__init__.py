"""The MQTT dialects of relays, speed controllers and motors, and the set-up that each firmware needs.

A dialect is a subclass of `Address`, whose fields are its keys in the config, and a subclass of `Port`. It knows three
ways of driving (see `Drive`), and nothing of what is being driven.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from greenhouse_bridge.actuators.esphome import ESPHomeAddress
from greenhouse_bridge.actuators.esphome_setup import esphome_setup
from greenhouse_bridge.actuators.plain import PlainAddress
from greenhouse_bridge.actuators.port import LEASE_SECONDS, Address, Drive, Lease, Port, Publication, SafeState
from greenhouse_bridge.actuators.setup import Broker, Channel
from greenhouse_bridge.actuators.shelly import ShellyAddress
from greenhouse_bridge.actuators.shelly_setup import shelly_setup
from greenhouse_bridge.actuators.tasmota import TasmotaAddress
from greenhouse_bridge.actuators.tasmota_setup import tasmota_setup

__all__ = [
    "DIALECTS",
    "LEASE_SECONDS",
    "Address",
    "Broker",
    "Channel",
    "Drive",
    "Lease",
    "Port",
    "Publication",
    "SafeState",
]


class Dialect(NamedTuple):
    address: type[Address]
    setup: Callable[[Sequence[Channel[Any]], Broker], str] | None
    """Writes the whole set-up of one board."""


DIALECTS = {
    "tasmota": Dialect(TasmotaAddress, tasmota_setup),
    "esphome": Dialect(ESPHomeAddress, esphome_setup),
    "shelly": Dialect(ShellyAddress, shelly_setup),
    "plain": Dialect(PlainAddress, None),
}
