"""The hard limits. Each holds until a reading clears it: a sensor that is lost clears nothing."""

from collections.abc import Iterator

from greenhouse_edge.actuators.demand import fans_work
from greenhouse_edge.climate.kinds import KINDS, with_effect
from greenhouse_edge.climate.numbers import HOUR, MINUTE
from greenhouse_edge.config import Control
from greenhouse_edge.control.exposure import wind_of
from greenhouse_edge.control.situation import Situation
from greenhouse_edge.control.supervisor import Proposal
from greenhouse_edge.messages import FrozenModel

HEAT_RELEASE_CELSIUS = 2.0
FROST_RELEASE_CELSIUS = 1.0
STORM_HOLD_SECONDS = 15 * MINUTE
# A house without working fans has only its openings. After this long without an anemometer, heat is the surer danger.
STORM_YIELDS_TO_HEAT_SECONDS = HOUR
HEATING_SUN_W_M2 = 200  # less sun than this cannot take a house to its heat limit


class SavedLimits(FrozenModel):
    hot: bool = False
    cold: bool = False
    seconds_since_storm: float | None = None
    """None once a reading has shown that the storm is over."""


class Limits:
    def __init__(self, settings: Control) -> None:
        self._settings = settings
        self.hot = False
        self.cold = False
        self._since_storm: float | None = None
        self._t_in: float | None = None

    @property
    def storm(self) -> bool:
        return self._since_storm is not None

    def saved(self) -> SavedLimits:
        return SavedLimits(hot=self.hot, cold=self.cold, seconds_since_storm=self._since_storm)

    def restore(self, saved: SavedLimits, away_seconds: float) -> None:
        self.hot = saved.hot
        self.cold = saved.cold
        if saved.seconds_since_storm is not None:
            self._since_storm = saved.seconds_since_storm + min(away_seconds, STORM_YIELDS_TO_HEAT_SECONDS)

    def forget_temperature(self) -> None:
        """The sensor that set off the heat or frost limit has turned out to be wrong."""
        self.hot = False
        self.cold = False

    def update(self, now: Situation) -> None:
        hot_from = self._settings.heat_limit - (HEAT_RELEASE_CELSIUS if self.hot else 0)
        cold_up_to = self._settings.frost_limit + (FROST_RELEASE_CELSIUS if self.cold else 0)
        self._t_in = self._temperature(now, cold_up_to, hot_from)
        if self._t_in is not None:
            self.hot = self._t_in >= hot_from
            self.cold = self._t_in <= cold_up_to

        wind = wind_of(now.inputs)
        if wind is not None and wind >= self._settings.storm_wind_m_s:
            self._since_storm = 0.0
        elif self._since_storm is not None:
            self._since_storm += now.seconds
            can_tell = wind is not None or "wind" not in now.inputs.sensors.expected
            if can_tell and self._since_storm >= STORM_HOLD_SECONDS:
                self._since_storm = None

    def storm_proposal(self, now: Situation, is_too_hot: bool) -> Iterator[Proposal]:
        if self._since_storm is None:
            return
        levels = {output: kind.storm for output, kind in KINDS.items() if kind.storm is not None}
        reason = f"the wind reached {self._settings.storm_wind_m_s:g} m/s"
        if wind_of(now.inputs) is None:
            reason += ", and then the anemometer was lost"
            if is_too_hot and not fans_work(now.orders) and self._since_storm >= STORM_YIELDS_TO_HEAT_SECONDS:
                levels = {output: level for output, level in levels.items() if output not in with_effect("opens")}
        yield Proposal("storm", levels, reason)

    def temperature_proposals(self, now: Situation, hot: bool, cold: bool) -> Iterator[Proposal]:
        """Without a temperature, the caller says whether the evidence still bears out `hot` and `cold`."""
        measured = "the sensor was lost" if self._t_in is None else f"it is {self._t_in:.1f} °C"
        if hot:
            levels = {output: kind.heat for output, kind in KINDS.items() if kind.heat is not None}
            yield Proposal("heat", levels, f"{measured}, and the heat limit is {self._settings.heat_limit:g} °C")
        if cold:
            levels = {output: kind.frost for output, kind in KINDS.items() if kind.frost is not None}
            if now.t_in is None or now.t_in >= now.goal.temperature:  # a lost or lying sensor would keep it on for ever
                del levels["heating"]
            yield Proposal("frost", levels, f"{measured}, and the frost limit is {self._settings.frost_limit:g} °C")

    @staticmethod
    def _temperature(now: Situation, cold_up_to: float, hot_from: float) -> float | None:
        """The second sensor's, if it is past a limit that the weather could account for."""
        second = now.inputs.value("t_in_2")
        if second is None or now.t_in is None:
            return now.t_in
        could_be_cold = now.weather.is_dark if now.outside is None else now.outside <= cold_up_to
        could_be_hot = now.weather.sun >= HEATING_SUN_W_M2 and now.t_in > now.goal.heat_below
        if second <= cold_up_to and could_be_cold and not (now.t_in >= hot_from and could_be_hot):
            return min(second, now.t_in)
        if second >= hot_from and could_be_hot:
            return max(second, now.t_in)
        return now.t_in
