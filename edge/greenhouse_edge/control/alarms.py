"""Alarms: what counts as one, and when people are told."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from greenhouse_edge.clock import Clock, utc
from greenhouse_edge.config import Config
from greenhouse_edge.control.inputs import Inputs
from greenhouse_edge.messages import Alarm, DeviceState

HYSTERESIS_CELSIUS = 1.0
LOW_CONSOLE_VOLTS = 0.7  # working consoles report anything from 0.8 to 4.8 V
SLOW_DELAY_SECONDS, SLOW_REPEAT_SECONDS = 3600, 86400


class Condition(NamedTuple):
    name: str
    raised: bool | None
    """None leaves it as it is: within the hysteresis, or not known."""
    text: str


def _beyond(excess: float) -> bool | None:
    return True if excess >= 0 else False if excess < -HYSTERESIS_CELSIUS else None


def conditions(config: Config, inputs: Inputs, devices: Mapping[str, DeviceState]) -> Iterator[Condition]:
    heat = config.control.heat_limit if config.alarms.heat is None else config.alarms.heat
    frost = config.control.frost_limit if config.alarms.frost is None else config.alarms.frost
    t_in, outlook = inputs.value("t_in"), inputs.forecast()
    for name, limit, sign in (("heat", heat, 1), ("frost", frost, -1)):
        if t_in is None:
            yield Condition(name, None, "the inside temperature is no longer known")
        else:
            yield Condition(name, _beyond(sign * (t_in - limit)), f"{t_in:.1f} °C inside; the limit is {limit:g} °C")
        if outlook and t_in is not None and sign * (t_in - limit) < 0:
            minutes = max(outlook.t_in, key=lambda minutes: sign * outlook.t_in[minutes])
            text = f"{outlook.t_in[minutes]:.1f} °C expected in {minutes} minutes; the limit is {limit:g} °C"
            yield Condition(f"{name}_forecast", _beyond(sign * (outlook.t_in[minutes] - limit)), text)
        else:  # once it has come true, it holds for as long as the real alarm does
            come_true = t_in is not None and sign * (t_in - limit) >= 0
            yield Condition(
                f"{name}_forecast", None if come_true else False, "it has come true" if come_true else "no forecast"
            )

    stale = [name for name in ("t_in", "h_in", *{"t_out"} & set(config.measured)) if inputs.value(name) is None]
    causes = "".join(f"; {role}: {state.problem}" for role, state in inputs.stations.items() if state.problem)
    yield Condition(
        "stale_sensor", bool(stale), f"no fresh {', '.join(stale)}{causes}" if stale else "readings are fresh"
    )

    low = [f"{role} sensor suite" for role, state in inputs.stations.items() if state.transmitter_battery_low]
    volts = {role: v for role, state in inputs.stations.items() if (v := state.console_battery_v) is not None}
    low += [f"{role} console" for role in volts if volts[role] < LOW_CONSOLE_VOLTS]
    all_heard = volts and len(volts) == len(inputs.stations)
    yield Condition(
        "low_battery", True if low else False if all_heard else None, ", ".join(low) or "batteries are good"
    )

    for name, state in devices.items():
        reported = "nothing" if state.reported is None else f"{state.reported:.0%}"
        raised = None if state.following is None else not state.following
        yield Condition(f"not_following:{name}", raised, f"told {state.commanded:.0%}, and reports {reported}")


@dataclass
class Standing:
    since: float
    told: float | None = None
    """When people were last told; None during the delay."""
    acknowledged: bool = False


class Alarms:
    def __init__(self, config: Config, clock: Clock) -> None:
        self._settings, self._clock = config.alarms, clock
        self.standing: dict[str, Standing] = {}
        self._to_confirm: set[str] = set()

    @property
    def active(self) -> list[str]:
        return [name for name, state in self.standing.items() if state.told is not None]

    def acknowledge(self, name: str | None) -> None:
        """One alarm or all. It stops repeating, until it has cleared and comes again."""
        if name is not None and name not in self.active:
            raise ValueError(f"no alarm {name!r} is active")
        for chosen in self.active if name is None else [name]:
            self.standing[chosen].acknowledged = True
            self._to_confirm.add(chosen)

    def update(self, present: Iterable[Condition]) -> list[Alarm]:
        """The messages that are due."""
        now, due = self._clock.monotonic(), []
        found = {condition.name: condition for condition in present}
        found |= {name: Condition(name, False, "no longer watched") for name in self.standing if name not in found}
        for name, raised, text in found.values():
            state = self.standing.setdefault(name, Standing(now)) if raised else self.standing.get(name)
            if state is None:
                continue
            if raised is False:
                del self.standing[name]
            if self._is_due(name, state, raised, now):
                state.told = now
                self._to_confirm.discard(name)
                time, active = utc(self._clock.now()), raised is not False
                due.append(Alarm(time=time, name=name, active=active, acknowledged=state.acknowledged, text=text))
        return due

    def _is_due(self, name: str, state: Standing, raised: bool | None, now: float) -> bool:
        delay, repeat = 60 * self._settings.delay_minutes, 60 * self._settings.repeat_minutes
        if name == "low_battery":  # it leaves weeks, and should wake nobody every hour
            delay, repeat = SLOW_DELAY_SECONDS, SLOW_REPEAT_SECONDS
        if state.told is None:
            return bool(raised) and now - state.since >= delay
        return raised is False or name in self._to_confirm or (not state.acknowledged and now - state.told >= repeat)
