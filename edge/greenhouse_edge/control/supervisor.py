"""One order of precedence: hard limits, a manual override, the stale-data fallback, feedback, the forecast.

Each rule proposes levels for some of the outputs, and for each output the first proposal wins.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, get_args

from greenhouse_edge.config import Control
from greenhouse_edge.control.pid import clamp
from greenhouse_edge.messages import Output, Rule

OUTPUTS: tuple[Output, ...] = get_args(Output)
PRECEDENCE: tuple[Rule, ...] = get_args(Rule)
IMMEDIATE = PRECEDENCE[: PRECEDENCE.index("fallback")]
HEAT_RELEASE_CELSIUS, FROST_RELEASE_CELSIUS = 2.0, 1.0
STORM_HOLD_SECONDS = 900
TRANSFER_PER_SECOND = 0.2 / 60


class Proposal(NamedTuple):
    rule: Rule
    levels: dict[Output, float]
    reason: str


class Limits:
    """The hard limits, each with its hysteresis."""

    def __init__(self, settings: Control) -> None:
        self._settings = settings
        self._hot = self._cold = False
        self.calm_for = float(STORM_HOLD_SECONDS)

    def propose(self, t_in: float | None, wind: float | None, seconds: float) -> Iterator[Proposal]:
        settings = self._settings
        self.calm_for = 0 if wind is not None and wind >= settings.storm_wind_m_s else self.calm_for + seconds
        self._hot = t_in is not None and t_in >= settings.heat_limit - HEAT_RELEASE_CELSIUS * self._hot
        self._cold = t_in is not None and t_in <= settings.frost_limit + FROST_RELEASE_CELSIUS * self._cold
        if self.calm_for < STORM_HOLD_SECONDS:
            yield Proposal("storm", {"curtain": 0, "side_curtain": 1}, f"wind reached {settings.storm_wind_m_s:g} m/s")
        if self._hot:
            reason = f"{t_in:.1f} °C, with the heat limit at {settings.heat_limit:g} °C"
            yield Proposal("heat", {"extractors": 1, "curtain": 1, "side_curtain": 0}, reason)
        if self._cold:
            reason = f"{t_in:.1f} °C, with the frost limit at {settings.frost_limit:g} °C"
            yield Proposal("frost", {"extractors": 0, "side_curtain": 1}, reason)


def winners(proposals: Iterable[Proposal]) -> dict[Output, Proposal]:
    last_first = sorted(proposals, key=lambda proposal: PRECEDENCE.index(proposal.rule), reverse=True)
    return {output: proposal for proposal in last_first for output in proposal.levels}


class Transfer:
    """Makes a change of rule bumpless for one output. A limit or an override acts at once."""

    def __init__(self) -> None:
        self._rule: Rule | None = None
        self._level = self._offset = 0.0

    def follow(self, rule: Rule, level: float, seconds: float) -> float:
        rule = "feedback" if rule == "forecast" else rule  # the feed-forward term ramps by itself
        if rule in IMMEDIATE or self._rule is None:
            self._offset = 0.0
        elif rule != self._rule:
            self._offset = self._level - level
        else:
            self._offset -= clamp(self._offset, -TRANSFER_PER_SECOND * seconds, TRANSFER_PER_SECOND * seconds)
        self._rule, self._level = rule, clamp(level + self._offset)
        return self._level
