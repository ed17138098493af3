"""From demands to messages for the devices, and from their answers to what they are doing."""

from collections.abc import Mapping

from greenhouse_bridge.actuators import LEASE_SECONDS, Port, Publication
from greenhouse_edge.actuators.demand import Demands, Orders
from greenhouse_edge.actuators.devices import RENEW_SECONDS, Devices
from greenhouse_edge.actuators.leases import Leases
from greenhouse_edge.actuators.motors import Motors, SavedMotor
from greenhouse_edge.config import Config
from greenhouse_edge.messages import DeviceState


class Drives:
    """All the equipment of a house. Times are monotonic seconds."""

    def __init__(self, config: Config, now: float, ports: Mapping[str, Port] | None = None) -> None:
        self._shadow = config.control.shadow
        self._motors = Motors(config, now)
        self._leases = Leases(config)
        self._leased_at = {device.name: now for device in config.devices}
        self.devices = Devices(config, ports)

    def command(self, demands: Demands, now: float, connected: bool) -> list[Publication]:
        """The messages that are due. Call it every few seconds."""
        if not connected:
            self.devices.lose_touch()
            return []
        gone_to_safe_state = [name for name, time in self._leased_at.items() if now - time > LEASE_SECONDS]
        gone_to_safe_state += self.devices.back_from_their_safe_state(now)
        self._motors.forget(gone_to_safe_state, now)
        self.devices.forget(gone_to_safe_state)
        for name in self.devices.returned(now):
            self._motors.doubt_position(name, now)

        dead = self.devices.dead(now)
        levels = self._motors.update(demands, now, dead)
        leases = self._leases.update(demands, dead)
        self._leased_at |= dict.fromkeys(leases, now)
        return self.devices.commands(levels, self._motors.sent_to_end_stop, leases, now)

    def orders(self, now: float) -> Orders:
        return self._motors.orders(now, self.devices.dead(now))

    def have_met(self, demands: Demands, now: float) -> bool:
        return self._motors.have_met(demands, now)

    def states(self, now: float) -> dict[str, DeviceState]:
        """Of each device that has an order."""
        return self.devices.states(now)

    def saved(self, now: float) -> dict[str, SavedMotor]:
        return {} if self._shadow else self._motors.saved(now)

    def restore(self, saved: Mapping[str, SavedMotor], away_seconds: float, stopped_seconds: float, now: float) -> None:
        """`away_seconds` have passed since the save, of which the controller was stopped for at least the second."""
        leases_hold = stopped_seconds < LEASE_SECONDS
        self._motors.restore(saved, now - away_seconds if leases_hold else None)
        if away_seconds > LEASE_SECONDS - RENEW_SECONDS:  # if in doubt, a curtain is taken to have gone its own way
            self._motors.forget(self._motors.timed_motors.keys() & saved.keys(), now)
