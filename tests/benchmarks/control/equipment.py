"""How the devices answer their orders: relays that wait, motors that travel, and heaters and a pad that lag."""

import math
from collections.abc import Sequence
from typing import NamedTuple

RELAYS = frozenset({"fan", "pad", "heater"})
MOTORS = frozenset({"roof", "shade", "screen"})
LEAST_MINUTES_ON, LEAST_MINUTES_OFF = 3, 2
TRAVEL_A_MINUTE = 1 / 3


def share_a_minute(lag_minutes: float) -> float:
    """How much of the gap a first-order lag closes in one minute."""
    return 1 - math.exp(-1 / lag_minutes)


HEATER_WARMING, PAD_WETTING, PAD_DRYING = share_a_minute(1.5), share_a_minute(3), share_a_minute(10)


class Acting(NamedTuple):
    """Each kind of equipment, from 0 to 1."""

    fan: float = 0.0
    pad: float = 0.0
    heater: float = 0.0
    pipes: float = 0.0
    roof: float = 0.0
    shade: float = 0.0
    screen: float = 0.0


class Equipment:
    """`running` is what draws power or burns fuel, and `felt` is what has reached the air."""

    def __init__(self, kinds: Sequence[str]) -> None:
        self._kinds = kinds
        self._levels = [0.0] * len(kinds)
        self._orders: Sequence[float] = [0.0] * len(kinds)
        self._free_from = [0] * len(kinds)
        self._minute = 0
        self.running = self.felt = Acting()

    def minute(self, orders: Sequence[float]) -> float:
        """Takes an order for each device. Gives the number of starts and moves."""
        wear = 0.0
        if orders != self._levels or orders != self._orders:
            wear = sum(self._follow(device, order) for device, order in enumerate(orders))
            self._orders = list(orders)
            self.running = self._by_kind()
        self._minute += 1
        running, felt = self.running, self.felt
        pad = felt.pad + (running.pad - felt.pad) * (PAD_WETTING if running.pad else PAD_DRYING)
        heater = felt.heater + (running.heater - felt.heater) * HEATER_WARMING
        self.felt = Acting(running.fan, pad, heater, running.pipes, running.roof, running.shade, running.screen)
        return wear

    def _follow(self, device: int, order: float) -> float:
        kind, level = self._kinds[device], self._levels[device]
        if kind in MOTORS:
            gap = order - level
            self._levels[device] = order if abs(gap) <= TRAVEL_A_MINUTE else level + math.copysign(TRAVEL_A_MINUTE, gap)
            return order != self._orders[device]
        if kind in RELAYS:
            order = float(order >= 0.5)
            if order == level or self._minute < self._free_from[device]:
                return 0
            self._free_from[device] = self._minute + (LEAST_MINUTES_ON if order else LEAST_MINUTES_OFF)
        self._levels[device] = order
        return max(order - level, 0)

    def _by_kind(self) -> Acting:
        shares = dict.fromkeys(self._kinds, 0.0)
        for kind, level in zip(self._kinds, self._levels, strict=True):
            shares[kind] += level / self._kinds.count(kind)
        return Acting(**shares)
