"""Shelly, from its second generation on: a switch or a cover.

A switch is driven by the firmware's own RPC, with a timer that turns it off again. So a heater stops by itself even on
a device without our script. The script in shelly.js keeps the safe states, and drives covers by their running time,
since the firmware can position only a motor whose power it has measured.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from greenhouse_bridge.actuators.port import (
    LEASE_SECONDS,
    SILENCE_SECONDS,
    Address,
    Drive,
    Lease,
    Port,
    Publication,
    json_object,
    level_of,
)

SWITCH_OFF_SECONDS = LEASE_SECONDS + 30  # a little after the script has taken over
MOST_UNANSWERED_LEASES = 3
LONGEST_PREFIX = 100


@dataclass(frozen=True)
class ShellyAddress(Address):
    channel: int = 1
    """Counted from 1, as on the terminals. The firmware counts from 0."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w.-]+(/[\w.-]+)*", self.topic, re.ASCII) or len(self.topic) > LONGEST_PREFIX:
            raise ValueError(f"give the Shelly's MQTT prefix: up to {LONGEST_PREFIX} letters, digits, dots, /, - and _")

    @property
    def script_prefix(self) -> str:
        return f"{self.topic}/greenhouse/"

    def component(self, drive: Drive) -> str:
        """The firmware's name for it."""
        return f"{'cover' if drive == 'position' else 'switch'}:{self.channel - 1}"

    def port(self, drive: Drive) -> Port:
        if drive == "variable":
            raise ValueError(
                "a Shelly can switch a relay or drive a motor, but cannot set a speed; use another dialect"
            )
        return ShellyCover(drive, self) if drive == "position" else ShellySwitch(drive, self)


class ShellyPort(Port):
    """What switches and covers share: the lease, and the script's answer to it."""

    knows_open_from_closed = True

    def __init__(self, drive: Drive, address: ShellyAddress, command_topic: str) -> None:
        super().__init__(drive, board=address.script_prefix, command_topic=command_topic)
        self._address = address
        self._component = address.component(drive)
        self.identity = f"{address.topic} {self._component}"
        self._level: float | None = None
        self._unanswered_leases = 0
        self._silence_seconds = SILENCE_SECONDS

    def topics(self) -> list[str]:
        return [f"{self._address.topic}/online", self.board + "state"]

    @classmethod
    def renew(cls, leases: Mapping[Self, Lease]) -> list[Publication]:
        for port in leases:
            port._unanswered_leases += 1
            port.keeps_safe_state &= port._unanswered_leases <= MOST_UNANSWERED_LEASES  # the script may have stopped
        safe_states = {port._component: lease._asdict() for port, lease in leases.items()}
        return [(next(iter(leases)).board + "lease", json.dumps(safe_states))]

    @property
    def level(self) -> float | None:
        return self._level

    def _read(self, topic: str, text: str, retained: bool) -> None:
        if topic.endswith("/online"):
            self._read_status(text == "true", retained)
            self._level = self._level if retained else None
        elif not retained:
            said = json_object(text)
            if topic == self.board + "state" and self._component in said:
                self.keeps_safe_state, self._unanswered_leases = True, 0
                self._level = level_of(said[self._component], 1)
            else:
                self._read_firmware(topic, said)

    def _read_firmware(self, topic: str, said: dict[str, Any]) -> None:
        """A cover hears only from the script."""


class ShellyCover(ShellyPort):
    def __init__(self, drive: Drive, address: ShellyAddress) -> None:
        super().__init__(drive, address, address.script_prefix + address.component(drive))

    def command(self, level: float) -> list[Publication]:
        return [(self.command_topic, json.dumps({"level": level, "to_end_stop": False}))]

    def run_to_end_stop(self, level: float) -> list[Publication]:
        return [(self.command_topic, json.dumps({"level": level, "to_end_stop": True}))]


class ShellySwitch(ShellyPort):
    def __init__(self, drive: Drive, address: ShellyAddress) -> None:
        super().__init__(drive, address, f"{address.topic}/rpc")
        self._source = f"{address.script_prefix}switch{address.channel - 1}"
        """The firmware answers each call under the caller's name, so each switch has its own."""

    def topics(self) -> list[str]:
        return [*super().topics(), f"{self._source}/rpc", f"{self._address.topic}/events/rpc"]

    def command(self, level: float) -> list[Publication]:
        # The timer flips a switch either way, so with "off" it would start a heater later.
        order = {"on": True, "toggle_after": SWITCH_OFF_SECONDS} if level else {"on": False}
        return [self._call("Switch.Set", **order), self._call("Switch.GetStatus")]  # Set answers with the earlier state

    def _call(self, method: str, **parameters: object) -> Publication:
        parameters = {"id": self._address.channel - 1, **parameters}
        return self.command_topic, json.dumps({"id": 1, "src": self._source, "method": method, "params": parameters})

    def _read_firmware(self, topic: str, said: dict[str, Any]) -> None:
        changes = said.get("params")
        status = changes.get(self._component) if isinstance(changes, dict) else said.get("result")
        if isinstance(status, dict) and isinstance(status.get("output"), bool):
            self._level = float(status["output"])
