"""The script for one Shelly, under the settings that have to be typed into its web page."""

import json
import math
from collections.abc import Sequence
from importlib.resources import files

from greenhouse_bridge.actuators.port import COUNTDOWN_SECONDS, LEASE_SECONDS
from greenhouse_bridge.actuators.setup import Broker, Channel
from greenhouse_bridge.actuators.shelly import ShellyAddress

MOST_COVERS = 8  # a script can have ten subscriptions, and store twelve values


def shelly_setup(channels: Sequence[Channel[ShellyAddress]], broker: Broker) -> str:
    address = channels[0].address
    covers = [channel for channel in channels if channel.drive == "position"]
    for cover in covers:
        if cover.travel_seconds < 1:
            raise ValueError(f"{cover.name!r}: a Shelly needs travel_seconds of at least 1")
    if len(covers) > MOST_COVERS:
        raise ValueError(f"a Shelly's script has room for {MOST_COVERS} motors")
    if covers and len(covers) < len(channels):
        raise ValueError("a Shelly's outputs are either all switches or all motors; use a second one")
    settings = {
        "prefix": address.script_prefix,
        "leaseSeconds": LEASE_SECONDS,
        "stepSeconds": COUNTDOWN_SECONDS,
        "parts": [_part(channel) for channel in channels],
    }
    login = f"user {json.dumps(broker.user)} and its password" if broker.user else "no user"
    notes = [
        f"Shelly {address.topic}, with firmware 1.5 or later. Join it to the Wi-Fi, and open its web page.",
        *(f"  {json.dumps(channel.name)}: {_wiring(channel)}" for channel in channels),
        f"1. If it has profiles, choose {'Cover' if covers else 'Switch'} under Settings.",
        f"2. Under Settings, enable MQTT with the server {broker.host}:{broker.port}, {login},",
        f"   and the prefix {address.topic}. Leave RPC over MQTT on. Save, and let it restart.",
        "3. Under Scripts, create one, paste all of this into it, save it, and start it.",
    ]
    script = files(__package__).joinpath("shelly.js").read_text()
    return "\n".join([*(f"// {note}" for note in notes), "", f"let SETTINGS = {json.dumps(settings)};", "", script])


def _part(channel: Channel[ShellyAddress]) -> dict[str, object]:
    key = channel.address.component(channel.drive)
    return {"key": key, "id": channel.address.channel - 1, "travel": math.ceil(channel.travel_seconds)}


def _wiring(channel: Channel[ShellyAddress]) -> str:
    number = channel.address.channel
    return f"O{2 * number - 1} opens, and O{2 * number} closes" if channel.drive == "position" else f"output O{number}"
