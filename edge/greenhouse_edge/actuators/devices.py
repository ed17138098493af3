"""What to send to the devices, and when. Times are monotonic seconds."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from greenhouse_bridge.actuators import Lease, Port, Publication
from greenhouse_edge.actuators.device import WatchedDevice
from greenhouse_edge.actuators.wiring_proof import WiringProof
from greenhouse_edge.climate.kinds import KINDS
from greenhouse_edge.config import Config
from greenhouse_edge.messages import DeviceState

RENEW_SECONDS = 20
SUBSCRIBE_SECONDS = 2  # a board announces itself just before it subscribes, and so may miss our first answer


class Devices:
    """Sends a changed order at once, and every order and lease again and again."""

    def __init__(self, config: Config, ports: Mapping[str, Port] | None = None) -> None:
        self._config = config
        self._devices: dict[str, WatchedDevice] = {}
        for device in config.devices:
            port = ports[device.name] if ports else device.port
            full_is_open = KINDS[device.output].full == "open"
            self._devices[device.name] = WatchedDevice(port, device.wiring.travel_seconds, full_is_open)
        self._wiring = WiringProof(config.control.shadow)
        self._leases: dict[str, Lease] = {}
        self._renewed_at = -math.inf
        self._last_start = -math.inf
        self._came_back_at: dict[str, float] = {}
        self.topics = {topic for device in self._devices.values() for topic in device.topics}

    def hear(self, topic: str, payload: bytes, retained: bool) -> None:
        for device in self._devices.values():
            if topic in device.topics:
                device.port.hear(topic, payload.decode(errors="replace").strip(), retained)

    def lose_touch(self) -> None:
        """The broker is gone."""
        self._renewed_at = -math.inf
        for device in self._devices.values():
            device.lose_touch()

    def forget(self, names: Iterable[str]) -> None:
        for name in names:
            self._devices[name].forget()

    def back_from_their_safe_state(self, now: float) -> list[str]:
        return [name for name, device in self._devices.items() if device.is_back_from_its_safe_state(now)]

    def returned(self, now: float) -> list[str]:
        """The devices that have come back and are listening by now. Each is named once."""
        for name, device in self._devices.items():
            if device.has_come_back(now):
                self._came_back_at[name] = now
                self._repeat_now(device)
        listening = [name for name, time in self._came_back_at.items() if now - time >= SUBSCRIBE_SECONDS]
        for name in listening:
            del self._came_back_at[name]
            self._repeat_now(self._devices[name])
        return listening

    def _repeat_now(self, device: WatchedDevice) -> None:
        device.is_due = True
        self._renewed_at = -math.inf

    def dead(self, now: float) -> set[str]:
        return {name for name, device in self._devices.items() if device.is_dead(now)}

    def commands(
        self, levels: Mapping[str, float], to_end_stop: Collection[str], leases: Mapping[str, Lease], now: float
    ) -> list[Publication]:
        """The messages that are due. A device that is not in `leases` gets none."""
        for name, level in levels.items():
            self._devices[name].tell(level, name in to_end_stop)
        is_renewal = leases != self._leases or now - self._renewed_at >= RENEW_SECONDS
        self._leases = dict(leases)
        if self._config.control.shadow:
            return []

        leased = [self._devices[name] for name in leases]
        messages = []
        if is_renewal:
            messages += self._renew(now)
            for device in leased:
                device.is_due |= not self._rests(device)
        messages += self._send_due(leased, now)
        for device in leased:
            device.judge(now)
        return messages

    def _renew(self, now: float) -> list[Publication]:
        self._renewed_at = now
        boards: dict[tuple[type[Port], str], dict[Port, Lease]] = defaultdict(dict)
        for name, lease in self._leases.items():
            port = self._devices[name].port
            port.expect_answer(now)
            boards[type(port), port.board][port] = self._devices[name].in_its_words(lease)
        return [message for (dialect, _), leases in boards.items() for message in dialect.renew(leases)]

    @staticmethod
    def _rests(device: WatchedDevice) -> bool:
        """A timed motor stops a little past its target, so repeating the target would twitch it."""
        return device.port.is_timed_motor and device.following is not False

    def _send_due(self, devices: list[WatchedDevice], now: float) -> list[Publication]:
        """A repeated order starts a fan that has lost power just as a new one does, so both wait their turn."""
        due = [device for device in devices if device.is_due and device.order is not None]
        due.sort(key=lambda device: (device.following is False, device.sent_at))
        messages = []
        for device in due:
            if device.would_start(now):
                if now - self._last_start < self._config.control.stagger_seconds:
                    continue
                self._last_start = now
            messages += device.send(now)
        return messages

    def states(self, now: float) -> dict[str, DeviceState]:
        return {
            name: DeviceState(
                commanded=device.order,
                reported=device.reported(now),
                following=device.following,
                safe=self._safe_level(name),
            )
            for name, device in self._devices.items()
            if device.order is not None
        }

    def _safe_level(self, name: str) -> float | None:
        """None if it is sent no safe state, or is not known to obey one."""
        is_leased = name in self._leases and not self._config.control.shadow
        return self._leases[name].level if is_leased and self._devices[name].port.keeps_safe_state else None

    def reported(self, now: float) -> dict[str, float | None]:
        return {name: self._wiring.believed(name, device.measured(now)) for name, device in self._devices.items()}

    def parting_commands(self) -> list[Publication]:
        """For a clean stop: what must not run unattended is switched off now, unless it is known to stop by itself."""
        messages = []
        for device in self._config.devices:
            port, level = self._devices[device.name].port, KINDS[device.output].unattended
            if level is not None and device.name in self._leases and self._safe_level(device.name) is None:
                messages += port.command(level)
        return [] if self._config.control.shadow else messages
