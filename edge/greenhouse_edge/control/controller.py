"""Readings, plans and requests in; one decision out."""

import math
from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from greenhouse_bridge.actuators import SafeState
from greenhouse_edge.actuators.demand import Demand, Demands, Orders
from greenhouse_edge.climate.kinds import ALWAYS_DECIDED, KINDS, Levels, Output
from greenhouse_edge.climate.numbers import DAY, MINUTE
from greenhouse_edge.config import Config
from greenhouse_edge.control.airflow import Airflow
from greenhouse_edge.control.blind.evidence import Evidence, Sighting
from greenhouse_edge.control.blind.fallback import Fallback
from greenhouse_edge.control.exposure import Exposure
from greenhouse_edge.control.feedback.cooling import CoolingNeed
from greenhouse_edge.control.feedback.loops import Loops
from greenhouse_edge.control.following import Following
from greenhouse_edge.control.inputs import Inputs
from greenhouse_edge.control.interlocks import Interlocks, Permitted, Wishes
from greenhouse_edge.control.limits import Limits
from greenhouse_edge.control.overrides import Overrides
from greenhouse_edge.control.room import room_for_a_plan
from greenhouse_edge.control.safe_state import SafeStates
from greenhouse_edge.control.saved import Downtime, SavedController
from greenhouse_edge.control.situation import CLEAR_SKY_W_M2, Situation, Weather
from greenhouse_edge.control.supervisor import IMMEDIATE, Proposal, Transfer, rank, winners
from greenhouse_edge.control.target_changes import TargetChanges
from greenhouse_edge.messages import JUDGED_MINUTES, ByHand, Decision, Reading
from greenhouse_edge.requests import Override
from greenhouse_edge.system.clock import Clock, utc

VALID_SECONDS = 90  # three decisions
LARGE_MOVE = 0.25  # of a vent's travel
START_SECONDS = 15  # time for the latest reading to be sent again, or the first to be taken
SHORT_RESTART_SECONDS = 15 * MINUTE  # the house is still much as it was
SAME_SEASON_SECONDS = 14 * DAY  # after a longer stop, what the house needed then is no evidence


class _Latest(NamedTuple):
    """What the last decision leaves for the steps until the next."""

    situation: Situation
    wishes: Wishes
    safe: dict[Output, SafeState]


class _Extremes(NamedTuple):
    heat_limit: bool = False
    frost_limit: bool = False
    """Whether each holds."""
    must_be_cooled: bool = False
    """By the heat limit, or by evidence that it would hold if the sensor worked."""


class Controller:
    def __init__(self, config: Config, clock: Clock) -> None:
        self._config = config
        self._clock = clock
        self._outputs = [output for output in KINDS if output in ALWAYS_DECIDED or output in config.fitted]
        self._exposure = Exposure(config.control)
        self._airflow = Airflow(config, self._exposure)
        self._safe_states = SafeStates(config)
        self._transfers = {output: Transfer() for output in self._outputs}
        self._decided_at = clock.monotonic()
        self._latest: _Latest | None = None
        self.inputs = Inputs(config, clock)
        self.targets = TargetChanges(config.site, config.control)
        self._limits = Limits(config.control)
        self._overrides = Overrides()
        self._loops = Loops(config, self._airflow)
        self._following = Following(config, self._exposure)
        self._evidence = Evidence()
        self._patience_ends = clock.monotonic() + config.stale_seconds

    @property
    def is_starting(self) -> bool:
        """The first inside temperature is still worth waiting for."""
        return self._clock.monotonic() < self._patience_ends

    def essence(self) -> object:
        """Changes when something has been asked for or has set in, which is then worth saving at once."""
        limits = self._limits.storm, self._limits.hot, self._limits.cold
        return self.targets.present, self._overrides.held(self._clock.monotonic()), limits, self.inputs.sensors.expected

    def saved(self) -> SavedController:
        now = self._clock.monotonic()
        integrals, hourly_t_in = self._loops.saved()
        return SavedController(
            integrals=integrals,
            targets=self.targets.saved(),
            overrides=self._overrides.saved(now),
            limits=self._limits.saved(),
            sensors=self.inputs.sensors.saved(now),
            evidence=self._evidence.saved(),
            hourly_t_in=hourly_t_in,
        )

    def restore(self, saved: SavedController, downtime: Downtime) -> None:
        now = self._clock.monotonic()
        self.targets.restore(saved.targets, utc(self._clock.now()))
        for override in saved.overrides:
            minutes_left = max(override.minutes - downtime.at_most / MINUTE, 0)
            self._overrides.resume(override.model_copy(update={"minutes": minutes_left}), now)
        self.inputs.sensors.restore(saved.sensors, now)
        is_short = downtime.at_most < SHORT_RESTART_SECONDS
        self._loops.restore(saved.integrals if is_short else {}, saved.hourly_t_in)
        if downtime.by_the_clock < SAME_SEASON_SECONDS:
            self._limits.restore(saved.limits, downtime.stopped)
            self._evidence = Evidence(saved.evidence)
            if math.isinf(downtime.at_most):  # it may only look recent
                self._evidence.last = None
        if is_short:
            self._patience_ends = now + START_SECONDS

    def take(self, reading: Reading) -> bool:
        """False if it is old, repeated, out of order or from the future."""
        inside = reading.faults.get(self.inputs.thermometer)
        outside = reading.faults.get("t_out")
        if not self.inputs.add_reading(reading):
            return False
        if inside and inside.looks_back:
            self._evidence.forget_house_since(inside.since.timestamp())
            self._limits.forget_temperature()
        if outside and outside.looks_back:
            self._evidence.forget_outside_since(outside.since.timestamp())
        return True

    def overrule(self, request: Override) -> str:
        """Returns what has been done. Raises ValueError for an output that this house does not have."""
        if absent := [output for output in request.named if output not in self._outputs]:
            raise ValueError(f"the config has no device for {absent[0]!r}; choose from {', '.join(self._outputs)}")
        return self._overrides.take(request, self._clock.monotonic(), is_blind=self.inputs.value("t_in") is None)

    @property
    def has_gone_blind(self) -> bool:
        """The last decision had an inside temperature, which has gone stale since."""
        return bool(self._latest and self._latest.situation.t_in is not None) and self.inputs.value("t_in") is None

    def decide(self, orders: Orders) -> Decision | None:
        """None while there is nothing to go by yet. `orders` are what the devices have been told so far."""
        now = self._situation(orders)
        self._limits.update(now)
        fallback = Fallback(self._config, self._evidence, now) if now.t_in is None else None
        is_waiting = self._is_waiting(now)
        extremes = _Extremes() if is_waiting else self._extremes(fallback)
        self._exposure.update(now, self._limits.storm, extremes.must_be_cooled)

        ruling = [
            *self._limits.storm_proposal(now, extremes.must_be_cooled),
            *self._limits.temperature_proposals(now, extremes.heat_limit, extremes.frost_limit),
            *self._override_proposal(fallback),
        ]
        usual = self._usual_proposal(now, fallback, overruled=set(winners(ruling)))
        planned = None if is_waiting else self._planned_proposal(now, fallback, usual)
        if not (planned or fallback) and (why_not := self._following.why_not(now)):
            usual = usual._replace(reason=f"{usual.reason}; {why_not}")
        steering = winners([usual]) | winners([planned] if planned else []) | winners(ruling)
        won = {output: proposal for output, proposal in steering.items() if output in self._outputs}
        if is_waiting:
            won = self._only_what_must_move(won, usual)
        levels = {output: self._follow(output, proposal, now) for output, proposal in won.items()}
        rules = {output: won[output].rule for output in self._outputs if output in won}

        need = self._ventilation_need(extremes, fallback)
        self._learn(now, need, levels.get("heating", 0.0), extremes)
        safe = self._safe_states.of(self._evidence, now, need, usual.levels, self._limits.storm)
        is_purging = self._loops.is_purging and not planned
        self._latest = _Latest(now, Wishes(levels, rules, is_purging, extremes.must_be_cooled), safe)
        if not won:
            return None
        first = min(won.values(), key=lambda proposal: rank(proposal.rule))
        return self._decision(self._latest, planned if planned and first is usual else first)

    def demands(self, orders: Orders) -> Demands:
        """What the last decision asks of the equipment now. Call it again whenever the orders change."""
        if self._latest is None:
            return {}
        permitted = self._permitted(self._latest, orders)
        return {
            output: Demand(
                level=level,
                safe=self._latest.safe[output],
                urgent=output in permitted.urgent or self._is_ruled_urgently(output, permitted, orders),
                may_start=output not in permitted.waiting,
                keep_one_running=output in permitted.needed,
            )
            for output, level in permitted.levels.items()
        }

    def _is_ruled_urgently(self, output: Output, permitted: Permitted, orders: Orders) -> bool:
        """A limit or an override acts at once. But where an interlock holds it back, it does not chase every gust."""
        if not (self._latest and self._latest.wishes.rules[output] in IMMEDIATE):
            return False
        if output not in permitted.reasons:
            return True
        return abs(KINDS[output].working(permitted.levels[output]) - orders[output].working) > LARGE_MOVE

    def _situation(self, orders: Orders) -> Situation:
        inputs, time = self.inputs, utc(self._clock.now())
        seconds = self._clock.monotonic() - self._decided_at
        self._decided_at += seconds
        clear_sky = CLEAR_SKY_W_M2 * self._config.site.daylight(time.timestamp())
        radiation = inputs.value("radiation")
        if radiation and not clear_sky and self._config.site.position and self._clock.is_trusted():
            radiation = 0.0  # the sun has set, whatever a stuck sensor says
        weather = Weather(time.timestamp(), inputs.value("t_out"), radiation, clear_sky)
        self._evidence.note_weather(weather)
        t_in = inputs.value("t_in")
        goal = self.targets.schedule.goal(time, t_in)
        return Situation(
            seconds, t_in, inputs.value("h_in"), weather, self._evidence.outside(weather.time), goal, orders, inputs
        )

    def _extremes(self, fallback: Fallback | None) -> _Extremes:
        hot, cold = self._limits.hot, self._limits.cold
        if fallback is None:
            return _Extremes(hot, cold, must_be_cooled=hot)
        hot = hot and fallback.heat_still_holds()
        return _Extremes(hot, cold and fallback.frost_still_holds(), must_be_cooled=hot or fallback.is_too_hot)

    def _ventilation_need(self, extremes: _Extremes, fallback: Fallback | None) -> float:
        """What the temperature alone calls for, whatever an override or drying is doing."""
        if extremes.heat_limit:
            return 1.0
        if extremes.frost_limit:
            return 0.0
        return fallback.ventilation if fallback else self._loops.ventilation_need

    def _is_waiting(self, now: Situation) -> bool:
        if self.inputs.has_had("t_in"):
            return False
        has_evidence = not self._evidence.is_empty or now.weather.radiation is not None
        return self.is_starting or not has_evidence

    def _only_what_must_move(self, won: dict[Output, Proposal], usual: Proposal) -> dict[Output, Proposal]:
        """Before the first reading, that is a storm's or an override's doing. Once anything moves, all is decided,
        since fans need their inlet and what an override has started must be stopped again."""
        has_moved = bool(self._latest and self._latest.wishes.levels)
        return won if has_moved or any(proposal is not usual for proposal in won.values()) else {}

    def _override_proposal(self, fallback: Fallback | None) -> Iterator[Proposal]:
        overrides, now = self._overrides, self._decided_at
        levels = overrides.levels(now)
        if fallback and (self._limits.hot or self._limits.cold):
            # Even where a limit has yielded to the fallback, it keeps an override off.
            levels = {output: level for output, level in levels.items() if KINDS[output].effect == "shades"}
        if fallback and not overrides.may_be_a_test(now):
            levels = {
                output: level
                for output, level in levels.items()
                if not fallback.endangers(output, level, overrides.asked_while_blind)
            }
        if levels:
            yield Proposal("override", levels, "set by hand")

    def _usual_proposal(self, now: Situation, fallback: Fallback | None, overruled: set[Output]) -> Proposal:
        """It has a level for every output."""
        if fallback is None:
            assert now.t_in is not None
            return self._loops.propose(now, now.t_in, overruled)
        self._loops.lose_track()
        need = CoolingNeed(fans=fallback.fan_need, opening=fallback.ventilation)
        levels = fallback.other_levels() | self._airflow.levels(now, need, overruled)
        shade_against_heat = levels["curtain"]
        levels |= self._loops.by_the_weather(now, now.goal.heat_below, is_cooling=fallback.ventilation > 0)
        levels["curtain"] = max(levels["curtain"], shade_against_heat)
        return Proposal("fallback", levels, fallback.reason)

    def _planned_proposal(self, now: Situation, fallback: Fallback | None, usual: Proposal) -> Proposal | None:
        if fallback:
            planned = self._following.blind_proposal(now, fallback)
        else:
            planned = self._following.proposal(now, usual, self._loops.under_average(now))
        if planned and "curtain" in planned.levels:
            shade = max(planned.levels["curtain"], self._loops.least_shade)
            planned = planned._replace(levels=planned.levels | {"curtain": shade})
        self._loops.track(planned.levels if planned and not fallback else {}, now.seconds)
        return planned

    def _follow(self, output: Output, proposal: Proposal, now: Situation) -> float:
        level = proposal.levels[output]
        if KINDS[output].effect in ("evaporates", "insulates"):  # these have no useful levels in between
            return level
        return round(self._transfers[output].follow(proposal.rule, level, now.seconds), 3)

    def _learn(self, now: Situation, need: float, heating: float, extremes: _Extremes) -> None:
        if now.t_in is None:
            return
        is_at_a_limit = extremes.heat_limit or extremes.frost_limit
        shows_its_need = is_at_a_limit or not self._overrides.has_disturbed_the_house(self._decided_at)
        if shows_its_need and self.inputs.t_in_is_confirmed:
            self._evidence.note_house(Sighting(now.weather, now.t_in, need, heating))

    def _permitted(self, latest: _Latest, orders: Orders) -> Permitted:
        return Interlocks(self._config, latest.wishes, orders, latest.situation, self._exposure).apply()

    def _decision(self, latest: _Latest, first: Proposal) -> Decision:
        now, time = latest.situation, utc(latest.situation.weather.time)
        permitted = self._permitted(latest, now.orders)
        levels: Levels = {output: permitted.levels[output] for output in self._outputs}
        plan = self.inputs.latest_plan if "plan" in latest.wishes.rules.values() else None
        planned = min(plan.steps, key=lambda step: abs(step.minutes - JUDGED_MINUTES), default=None) if plan else None
        has_a_floor = bool(self._config.heaters) or now.goal.given_heat_below is not None
        return Decision(
            time=time,
            valid_until=time + timedelta(seconds=VALID_SECONDS),
            mode=first.rule,
            reason=first.reason,
            extractors=levels["extractors"],
            curtain=levels["curtain"],
            side_curtain=levels["side_curtain"],
            levels=levels,
            rules=latest.wishes.rules,
            purging=latest.wishes.is_purging,
            interlocks=permitted.reasons,
            target_t_in=round(now.goal.temperature, 2),
            target_heat_below=round(now.goal.heat_below, 2) if has_a_floor else None,
            target_h_in=None if now.goal.humidity is None else round(now.goal.humidity, 1),
            changes=self.targets.present,
            planned_t_in=planned.t_in if planned else None,
            planned_h_in=planned.h_in if planned else None,
            overrides={
                output: ByHand(level=level, until=utc(round(now.weather.time + ends - self._decided_at)))
                for output, (level, ends) in self._overrides.held(self._decided_at).items()
            },
            room=room_for_a_plan(self._config, latest.wishes, permitted, now, self._exposure, self._loops.least_shade),
            terms=self._following.terms if first.rule == "plan" else self._loops.terms,
            shadow=self._config.control.shadow or not self._config.devices,
        )
