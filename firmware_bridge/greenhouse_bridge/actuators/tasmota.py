"""Tasmota: a relay, a dimmer or a shutter.

A board has one lease. With it come two lists of commands, which the rules in `tasmota_setup` run when it has lapsed.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from greenhouse_bridge.actuators.port import (
    SILENCE_SECONDS,
    SWITCH_LEVELS,
    Address,
    Drive,
    Lease,
    Port,
    Publication,
    json_object,
    level_of_percent,
    on_or_off,
    percent,
)

# The highest numbers, since an owner's own rules start from 1. A Mem survives a power cut, and a Var does not.
FIRST_COMMANDS = "Mem14"
LATER_COMMANDS = "Mem15"
STEPS_LEFT = "Mem16"
HAS_LAPSED = "Var15"

EMPTY = '"'  # an empty payload would only ask for the value
LONGEST_DELAY_SECONDS = 360  # Delay ignores more


@dataclass(frozen=True)
class TasmotaAddress(Address):
    channel: int = 1
    full_topic: str = "%prefix%/%topic%/"
    first_relay: int | None = None
    """Of a shutter's two. Only the set-up needs it."""

    def __post_init__(self) -> None:
        if self.topic.startswith("cmnd/"):
            raise ValueError("give the Tasmota device's own topic, without cmnd/")
        other_text = self.full_topic.replace("%prefix%", "").replace("%topic%", "")
        if "%prefix%" not in self.full_topic or "%" in other_text:
            raise ValueError("full_topic needs %prefix%, and may have %topic%; write out anything else in full")

    def path(self, prefix: str) -> str:
        """What precedes a command (`cmnd`), an answer (`stat`) or a report (`tele`)."""
        return self.full_topic.replace("%prefix%", prefix).replace("%topic%", self.topic).removesuffix("/") + "/"

    def port(self, drive: Drive) -> Port:
        return TasmotaPort(drive, self)


class TasmotaPort(Port):
    knows_open_from_closed = True

    def __init__(self, drive: Drive, address: TasmotaAddress) -> None:
        channel = address.channel
        self._word = {"switch": f"POWER{channel}", "variable": "Dimmer", "position": f"ShutterPosition{channel}"}[drive]
        super().__init__(drive, board=address.path("cmnd"), command_topic=address.path("cmnd") + self._word)
        self._address = address
        self._power_number = channel
        self._power: float | None = None
        self._amount: float | None = None

    def topics(self) -> list[str]:
        # With SetOption4, each answer comes on the name of its command instead of on RESULT.
        commands = ("POWER", f"POWER{self._address.channel}", "DIMMER", "SHUTTER", "EVENT", "VAR")
        answers = [self._address.path("stat") + end for end in ("RESULT", *commands)]
        return answers + [self._address.path("tele") + end for end in ("STATE", "SENSOR", "LWT")]

    def command(self, level: float) -> list[Publication]:
        # Dimmer 0 switches off, and any other value on.
        return [(self.command_topic, on_or_off(level) if self.drive == "switch" else str(percent(self.drive, level)))]

    def run_to_end_stop(self, level: float) -> list[Publication]:
        # Its position may only be set while it stands still. A Backlog waits for the motor between two commands.
        commands = [f"ShutterStop{self._address.channel}", *self._safe_commands(level)]
        return [*self.command(level), (self.board + "Backlog", ";".join(commands))]

    @classmethod
    def renew(cls, leases: Mapping[Self, Lease]) -> list[Publication]:
        """The board has one countdown, which ends when the first of its devices has to change."""
        board = next(iter(leases)).board
        in_turn = sorted(leases.items(), key=lambda item: item[1].start_delay)
        steps = min((lease.steps for lease in leases.values() if lease.steps), default=0)
        first = cls._in_turn([(port, lease.level, lease.start_delay) for port, lease in in_turn])
        later = cls._in_turn([(port, lease.afterwards, lease.start_delay) for port, lease in in_turn])
        return [
            (board + FIRST_COMMANDS, first if steps else EMPTY),
            (board + LATER_COMMANDS, later),
            (board + STEPS_LEFT, str(steps)),
            (board + "Event", "lease"),
        ]

    @classmethod
    def _in_turn(cls, orders: list[tuple[Self, float, int]]) -> str:
        """One Backlog from each device's level and start delay."""
        commands = []
        waited = 0
        for port, level, start_delay in orders:
            if level and start_delay > waited:
                tenths = 10 * min(start_delay - waited, LONGEST_DELAY_SECONDS)
                commands.append(f"Delay {tenths}")
                waited = start_delay
            commands += port._safe_commands(level)
        return ";".join(commands)

    def _safe_commands(self, level: float) -> list[str]:
        """Tasmota ignores an order to go where it believes it is, so a shutter is first told it is at the far end."""
        channel = self._address.channel
        if self.drive == "switch":
            return [f"Power{channel} {level:.0f}"]
        if self.drive == "position" and level == 1:
            return [f"ShutterSetOpen{channel}", f"ShutterClose{channel}"]
        if self.drive == "position" and level == 0:
            return [f"ShutterSetClose{channel}", f"ShutterOpen{channel}"]
        return [f"{self._word} {percent(self.drive, level)}"]

    @property
    def level(self) -> float | None:
        if self.drive == "position" or (self.drive == "variable" and self._power):
            return self._amount
        return self._power

    def _read(self, topic: str, text: str, retained: bool) -> None:
        if topic.endswith("/LWT"):
            self._read_status(text == "Online", retained)
            self._power = self._amount = None  # it may have restarted, and reports again only when it is told something
            return
        said = json_object(text)
        if "Event" in said:
            self._silence_seconds = SILENCE_SECONDS
        if HAS_LAPSED in said:
            self.keeps_safe_state = True
        if self.drive == "position":
            self._read_shutter(said)
        else:
            self._read_power(said)

    def _read_shutter(self, said: dict[str, Any]) -> None:
        shutter = said.get(f"Shutter{self._address.channel}")
        if isinstance(shutter, dict) and "Position" in shutter:
            self._amount = level_of_percent(self.drive, shutter["Position"])

    def _read_power(self, said: dict[str, Any]) -> None:
        powers = {}
        for key, state in said.items():
            if match := re.fullmatch(r"POWER([0-9]{0,2})", key):
                powers[int(match[1] or 1)] = str(state)  # a board with one relay leaves the number out
        if self.drive == "variable" and "Dimmer" in said:
            self._amount = level_of_percent(self.drive, said["Dimmer"])
            self._power_number = max(powers, default=self._power_number)  # a dimmer is numbered after all relays
        if self._power_number in powers:
            self._power = SWITCH_LEVELS.get(powers[self._power_number])
