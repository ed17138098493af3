"""What no rule and no request may do. The interlocks have the last word on every level.

- Nothing heats while anything cools, except during a purge.
- Openings are no wider than the cold, the wind and the rain allow.
- The house is ventilated naturally or by fans, and running fans always have an inlet.
- A storm leaves a slot open in a house that is too hot.
- A pad runs only with fans and above freezing, and dries out every night. Fog stops in wet air.
- The energy screen opens through a gap.

Devices have minimum times, so it is not enough to ask for the right levels. One device is made to wait until
another has been told to stop, or has had the time to open or close.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from greenhouse_edge.actuators.demand import Ordered, Orders, fans_work
from greenhouse_edge.climate.kinds import KINDS, NARROWEST, Levels, Output, with_effect
from greenhouse_edge.climate.numbers import MINUTE
from greenhouse_edge.config import Config
from greenhouse_edge.control.exposure import Exposure
from greenhouse_edge.control.situation import Situation
from greenhouse_edge.control.supervisor import FEEDBACK, rank
from greenhouse_edge.messages import Rule

COOLING = with_effect("extracts", "opens", "admits", "evaporates")
WIDEST_WALL_INLET = 0.4  # a wall or roof that serves as the inlet is long, so a slot is enough
WIDTH_TOLERANCE = 0.05  # an opening is not moved for less
AIR_PASSES_FROM = 0.05  # enough for the first fan, while the inlet opens further
PAD_FREEZES_BELOW_CELSIUS = 3.0  # evaporation takes it a few degrees lower
DRY_OUT_HOURS = (3, 4)  # by the site's clock. A pad that never dries grows algae
FOG_STOPS_AT_PERCENT = 95
# The air above a drawn screen is as cold as the roof, and would fall on the crop all at once.
SCREEN_GAP = 0.05
SCREEN_GAP_SECONDS = 12 * MINUTE
SCREEN_GAP_IN_HEAT_SECONDS = 3 * MINUTE


@dataclass
class Wishes:
    """What the rules have decided."""

    levels: Levels
    rules: dict[Output, Rule]
    is_purging: bool
    is_too_hot: bool
    """The heat limit holds, or would if the sensor worked."""


@dataclass
class Permitted:
    levels: Levels
    reasons: dict[Output, str] = field(default_factory=dict)
    waiting: set[Output] = field(default_factory=set)
    """These may not start or open yet."""
    urgent: set[Output] = field(default_factory=set)
    needed: set[Output] = field(default_factory=set)
    """Of these, one device must run on."""


class Interlocks:
    """One pass over the wishes. Only the outputs that are fitted, and so have `orders`, take part."""

    def __init__(self, config: Config, wishes: Wishes, orders: Orders, now: Situation, exposure: Exposure) -> None:
        self._config = config
        self._wishes = wishes
        self._orders = orders
        self._now = now
        self._exposure = exposure
        self._takes_part = orders.keys() & wishes.levels.keys()
        self._result = Permitted(dict(wishes.levels))
        cools_by_feedback_alone = all(wishes.rules[output] in FEEDBACK for output in self._asked_to_cool())
        still_wets_the_air = any(self._ordered(output).working for output in with_effect("evaporates"))
        self._may_purge = wishes.is_purging and cools_by_feedback_alone and not still_wets_the_air

    def apply(self) -> Permitted:
        self._only_cooling_that_can_work()  # first, since what will not run is no reason to stop the heating
        self._no_heating_against_cooling()
        self._openings_within_the_weather()
        if self._fitted(["extractors"]):
            self._natural_or_fan_ventilation()
            self._fans_have_an_inlet()
        self._slot_in_a_hot_storm()
        self._pad_only_with_fans()
        self._screen_opens_through_a_gap()
        return self._result

    def _only_cooling_that_can_work(self) -> None:
        now = self._now
        inlet_is_exposed = self._inlet_for_fans() in with_effect("opens")
        if self._exposure.is_stormy and inlet_is_exposed and not self._wishes.is_too_hot:
            self._set("extractors", 0, "their inlet is shut for the storm")
        if not self._asked("extractors"):
            self._narrow("pad", 0, "no fan is drawing air through it")
        if datetime.fromtimestamp(now.weather.time, self._config.site.timezone).hour in DRY_OUT_HOURS:
            self._narrow("pad", 0, "it is drying out")
        if now.outside is not None and now.outside < PAD_FREEZES_BELOW_CELSIUS:
            self._narrow("pad", 0, "it would freeze")
        if now.h_in is None or now.h_in >= FOG_STOPS_AT_PERCENT:
            self._narrow("fog", 0, "the air is wet, or its humidity is not known")

    def _no_heating_against_cooling(self) -> None:
        if self._may_purge:
            return
        cooling = self._asked_to_cool()
        if cooling and self._asked("heating"):
            if self._heating_outranks(cooling):
                for output in cooling:
                    self._set(output, 0, "the house is being heated")
            else:
                self._set("heating", 0, "the house is being cooled")
        if self._ordered("heating").working:
            self._wait(self._fitted(COOLING), "the heating has not stopped yet")
        if any(self._ordered(output).working or self._ordered(output).reached > NARROWEST for output in COOLING):
            self._wait(self._fitted(["heating"]), "the cooling has not stopped yet")

    def _asked_to_cool(self) -> list[Output]:
        return [output for output in COOLING if self._asked(output)]

    def _heating_outranks(self, cooling: list[Output]) -> bool:
        """Between equals, the temperature decides."""
        rules, now = self._wishes.rules, self._now
        heating_rank, cooling_rank = rank(rules["heating"]), min(rank(rules[output]) for output in cooling)
        if heating_rank != cooling_rank:
            return heating_rank < cooling_rank
        return now.t_in is not None and now.t_in < (now.goal.heat_below + now.goal.temperature) / 2

    def _openings_within_the_weather(self) -> None:
        for output in self._fitted(with_effect("opens", "admits")):
            limits = self._exposure.limits_of(output)
            cause = min(limits, key=limits.__getitem__)
            self._narrow(output, limits[cause], f"it is limited by {cause}")

    def _natural_or_fan_ventilation(self) -> None:
        openings = [output for output in self._fitted(with_effect("opens")) if self._asked(output)]
        rules = self._wishes.rules
        if self._asked("extractors") and any(rank(rules[output]) < rank(rules["extractors"]) for output in openings):
            self._set("extractors", 0, "the house is being ventilated naturally")
        inlet = self._inlet_for_fans()
        if self._fans_run_or_want_to() and fans_work(self._orders):
            for output in self._fitted(with_effect("opens")):
                widest = self._widest_inlet(output) if output == inlet else 0
                self._narrow(output, widest, "the fans are ventilating")
                if self._ordered(output).working > widest + WIDTH_TOLERANCE:
                    self._wait(["extractors"], "the house is still open")

    def _fans_have_an_inlet(self) -> None:
        inlet = self._inlet_for_fans()
        if not self._fans_run_or_want_to():
            return
        # An inlet that has stopped answering keeps its order, in case that only its reports are lost.
        for output in self._fitted([*with_effect("admits"), *filter(None, [inlet])]):
            width = max(self._asked("extractors") * self._widest_inlet(output), NARROWEST)
            if self._asked(output) < width:
                self._set(output, width, "it is the fans' inlet")
            if self._ordered("extractors").working:
                self._result.waiting.discard(output)
            if self._ordered(output).working < NARROWEST:
                self._result.urgent.add(output)
        if inlet and min(self._ordered(inlet).working, self._ordered(inlet).reached) < AIR_PASSES_FROM:
            self._wait(["extractors"], "their inlet is not open yet")

    def _inlet_for_fans(self) -> Output | None:
        """The first that works. None if the fans draw through louvres, or through something that we do not drive."""
        candidates = self._fitted([*with_effect("admits"), *with_effect("opens")])
        if self._config.control.louvres:
            candidates = self._fitted(with_effect("admits"))
        working = [output for output in candidates if not self._ordered(output).all_dead]
        return next(iter(working or candidates), None)

    def _widest_inlet(self, output: Output) -> float:
        if KINDS[output].effect == "admits":
            return self._exposure.widest(output)
        if self._exposure.is_stormy or "pad" in self._orders:  # the air is to come through the pad
            return NARROWEST
        return min(WIDEST_WALL_INLET, self._exposure.widest(output))

    def _fans_run_or_want_to(self) -> bool:
        waits_for_the_heating = self._ordered("heating").working and not self._may_purge
        return bool(self._ordered("extractors").working or (self._asked("extractors") and not waits_for_the_heating))

    def _slot_in_a_hot_storm(self) -> None:
        """Working fans get theirs as an inlet. Without them, nothing else would let the heat out."""
        if (
            fans_work(self._orders)
            or self._asked("heating")
            or not (self._exposure.is_stormy and self._wishes.is_too_hot)
        ):
            return
        for output in self._fitted(with_effect("opens", "admits")):
            if self._asked(output) < NARROWEST:
                self._set(output, NARROWEST, "the house is too hot to stay shut")
                if self._ordered(output).working < NARROWEST:
                    self._result.urgent.add(output)

    def _pad_only_with_fans(self) -> None:
        fans = self._ordered("extractors")
        if not self._asked("extractors") or fans.all_dead:
            self._narrow("pad", 0, "no fan is drawing air through it")
        if not fans.working:
            self._wait(self._fitted(["pad"]), "no fan is drawing air through it")
        if self._ordered("pad").working or (self._asked("pad") and fans.working):
            self._result.needed.add("extractors")

    def _screen_opens_through_a_gap(self) -> None:
        screen, gap_level = self._ordered("screen"), 1 - SCREEN_GAP
        if not self._fitted(["screen"]) or self._asked("screen") >= gap_level:
            return
        seconds = SCREEN_GAP_IN_HEAT_SECONDS if self._wishes.is_too_hot else SCREEN_GAP_SECONDS
        if screen.working > gap_level:
            self._set("screen", gap_level, "it opens through a gap")
            self._result.urgent.add("screen")
        elif screen.working == gap_level and screen.settled_seconds < seconds:
            self._set("screen", gap_level, "it opens through a gap")

    def _fitted(self, outputs: Iterable[Output]) -> list[Output]:
        return [output for output in dict.fromkeys(outputs) if output in self._takes_part]

    def _asked(self, output: Output) -> float:
        """How far from rest it is to be, so far."""
        return KINDS[output].working(self._result.levels[output]) if output in self._takes_part else 0.0

    def _ordered(self, output: Output) -> Ordered:
        return self._orders.get(output, Ordered())

    def _set(self, output: Output, working: float, reason: str) -> None:
        if working != self._asked(output):
            self._result.levels[output] = round(KINDS[output].working(working), 3)
            self._result.reasons[output] = reason

    def _narrow(self, output: Output, widest: float, reason: str) -> None:
        if self._asked(output) > widest:
            self._set(output, widest, reason)
        if self._ordered(output).working > widest + WIDTH_TOLERANCE:
            self._result.urgent.add(output)

    def _wait(self, outputs: list[Output], reason: str) -> None:
        self._result.waiting.update(outputs)
        for output in outputs:
            if self._asked(output) and not self._ordered(output).working:
                self._result.reasons[output] = reason
