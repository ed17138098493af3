"""The JSON messages under greenhouse/<site>/. None can hold NaN; readers ignore keys that they do not know."""

from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, get_args

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, create_model

from greenhouse_edge.climate.kinds import ALWAYS_DECIDED, Levels, Output
from greenhouse_edge.climate.variables import ACTUATORS, HORIZON_STEPS, LIVE_VALUES, VARIABLES

Fraction = Annotated[float, Field(ge=0, le=1)]
Rule = Literal["storm", "heat", "frost", "override", "fallback", "feedback", "plan"]
RULES: tuple[Rule, ...] = get_args(Rule)
"""In order of precedence."""
MOST_PLAN_STEPS = 64
Quality = Literal["ok", "bridged", "faded", "filling", "no_data"]


class FrozenModel(BaseModel):
    """The base of all that is published or saved as JSON. It never changes, and never holds NaN."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Message(FrozenModel):
    """The whole payload of one topic."""

    topic: ClassVar[str]
    schema_version: Literal[1] = 1


class StationState(FrozenModel):
    problem: str | None = None
    console_battery_v: float | None = None
    transmitter_battery_low: bool | None = None


class InputState(FrozenModel):
    """What is wrong with a variable that comes over MQTT."""

    problem: str
    reports_too_seldom: bool = False
    """Then the problem stands while a value is fresh too."""


FaultKind = Literal["impossible", "failed", "spike", "flapping", "frozen", "swapped"]
FAULT_TEXTS: dict[FaultKind, str] = {
    "impossible": "the sensor sends an impossible value",
    "failed": "the sensor sends the value that it sends when it has failed",
    "spike": "the value jumped too far to be true",
    "flapping": "the value keeps leaping up and down; check the sensor's plug and cable",
    "frozen": "the value has stopped changing; dry the sensor, and restart or replace it",
    "swapped": "the outside sensor reads far warmer than the inside one; it is faulty, or the two are swapped",
}


class SensorFault(FrozenModel):
    """Why a sensor's value was left out of a reading."""

    kind: FaultKind
    since: AwareDatetime

    @property
    def looks_back(self) -> bool:
        """It took time to notice, so values that were passed on since it began were wrong too."""
        return self.kind in ("flapping", "frozen", "swapped")


if TYPE_CHECKING:

    class Measurements(FrozenModel):
        time: AwareDatetime

        def __getattr__(self, variable: str) -> float | None: ...

else:
    Measurements = create_model(
        "Measurements",
        __doc__="A time, and a field for each variable that can have a source.",
        __base__=FrozenModel,
        time=AwareDatetime,
        **dict.fromkeys(LIVE_VALUES, (float | None, None)),
    )


class Reading(Measurements, Message):
    topic = "reading"
    vpd: float | None = None
    dew_point: float | None = None
    from_second_sensor: list[str] = []
    """Of `t_in` and `h_in`, those for which the second sensor stands in."""
    faults: dict[str, SensorFault] = {}
    stations: dict[str, StationState] = {}
    inputs: dict[str, InputState] = {}

    @property
    def values(self) -> dict[str, float]:
        """What the history keeps."""
        return {name: value for name in VARIABLES if (value := getattr(self, name)) is not None}

    @property
    def live_values(self) -> dict[str, float]:
        return {name: value for name in LIVE_VALUES if (value := getattr(self, name)) is not None}


class Horizon(FrozenModel):
    minutes: int
    t_in: float
    t_in_low: float
    t_in_high: float
    h_in: float
    h_in_low: float
    h_in_high: float
    vpd: float
    dew_point: float


class Forecast(Message):
    topic = "forecast"
    issued_at: AwareDatetime
    valid_until: AwareDatetime
    quality: Quality
    window_steps: int
    bridged_steps: int
    model: str
    trust: dict[str, Fraction]
    horizons: list[Horizon] = Field(max_length=HORIZON_STEPS)


JUDGED_MINUTES = 30
"""The horizon whose error people are shown."""


class HorizonScore(FrozenModel):
    minutes: int
    t_in_error: float
    t_in_persistence: float
    t_in_coverage: float
    h_in_error: float
    h_in_persistence: float
    h_in_coverage: float


class Score(Message):
    topic = "score"
    time: AwareDatetime
    horizons: list[HorizonScore]


class PlanStep(FrozenModel):
    minutes: float
    """When it ends, counted from `issued_at`. It begins where the one before ends."""
    levels: dict[Output, Fraction]
    t_in: float
    h_in: float
    """What the inside sensor is expected to show at its end."""


class ModelError(FrozenModel):
    """The house model's mean error after running so long without the sensor, and that of "nothing will change"."""

    minutes: int
    t_in_error: float
    t_in_persistence: float
    h_in_error: float
    h_in_persistence: float


class Plan(Message):
    topic = "plan"
    issued_at: AwareDatetime
    valid_until: AwareDatetime
    reason: str
    steps: list[PlanStep] = Field([], max_length=MOST_PLAN_STEPS)
    """Empty while the plan has no authority. An output that they leave out is left to feedback."""
    t_in: float | None = None
    h_in: float | None = None
    """What the inside sensor should show now."""
    blind: bool = False
    """It was made without the inside sensor, and the model's record allows that."""
    heat_kwh: float | None = None
    power_kwh: float | None = None
    cost: float | None = None
    """Of all its steps, as far as the config gives kilowatts and prices."""
    learned_hours: float = 0.0
    record: list[ModelError] = []
    findings: dict[str, str] = Field({}, max_length=16)
    """What the house model has found to be wrong, by the name of the alarm."""


class Room(FrozenModel):
    """How far from rest a plan may put an output."""

    least: Fraction = 0.0
    most: Fraction = 1.0


class Terms(FrozenModel):
    p: float = 0.0
    i: float = 0.0
    d: float = 0.0
    feed_forward: float = 0.0


class ByHand(FrozenModel):
    level: Fraction
    until: AwareDatetime


class Decision(Message):
    topic = "control"
    time: AwareDatetime
    valid_until: AwareDatetime
    mode: Rule
    reason: str
    extractors: Fraction
    curtain: Fraction
    side_curtain: Fraction
    levels: dict[Output, Fraction] = {}
    """These three again, and every other output that is fitted."""
    rules: dict[Output, Rule]
    purging: bool = False
    """Moist air is being let out for a few minutes, during which the heating may run too."""
    interlocks: dict[Output, str] = {}
    """Why an output is not at the level that its rule asked for."""
    target_t_in: float
    target_heat_below: float | None = None
    target_h_in: float | None
    changes: dict[str, dict[str, float]] = {}
    """The targets that have been changed over MQTT, by place."""
    planned_t_in: float | None = None
    planned_h_in: float | None = None
    """What the plan that is being followed expects in half an hour."""
    overrides: dict[Output, ByHand] = {}
    """Also those that have to wait for a limit; `rules` shows which do."""
    room: dict[Output, Room] = {}
    """For each output that a limit, an override or an interlock confines at present."""
    terms: dict[str, Terms]
    shadow: bool


def levels_of(decision: Decision) -> Levels:
    """Every output that was decided. A controller of release 0.1 sends no `levels`."""
    return {output: getattr(decision, output) for output in ALWAYS_DECIDED} | decision.levels


class DeviceState(FrozenModel):
    commanded: Fraction
    reported: Fraction | None
    following: bool | None
    safe: Fraction | None = None
    """The level that it goes to if it hears no more from the controller."""


class Actuators(Message):
    topic = "actuators"
    time: AwareDatetime
    valid_until: AwareDatetime
    vent: Fraction | None
    curtain: Fraction | None
    heating: Fraction | None = None
    devices: dict[str, DeviceState]
    heat_kw: float | None = None
    power_kw: float | None = None
    cost_per_hour: float | None = None

    @property
    def values(self) -> dict[str, float]:
        return {name: value for name in ACTUATORS if (value := getattr(self, name, None)) is not None}

    def holds_at(self, time: float) -> bool:
        return self.time.timestamp() - 60 <= time <= self.valid_until.timestamp()


class Alarm(Message):
    topic = "alarm"
    time: AwareDatetime
    name: str
    active: bool
    acknowledged: bool
    text: str
    since: AwareDatetime | None = None
    """When the condition began."""


class Heartbeat(Message):
    topic = "heartbeat"
    time: AwareDatetime
    alarms: list[str]
    standing: list[Alarm] = []
    """The same alarms, each with its start and its present value."""
    problems: list[str] = []
    """Why notifications or the heartbeat cannot be delivered."""


class PlaceTargets(FrozenModel):
    """What holds in one season or period, with all that it inherits."""

    name: str
    targets: dict[str, float]
    in_file: dict[str, float]
    """The same, by the config file alone."""
    own: list[str]
    """The targets that it does not inherit."""


class TargetsInUse(Message):
    topic = "targets"
    time: AwareDatetime
    places: dict[str, PlaceTargets]
    in_force: str
    changes: dict[str, dict[str, float]]
    undos: int
    """How many changes can be undone."""
    dropped: list[str] = []
    """For a day after a start: the changes that no longer fitted the config file, and why."""


class Reply(Message):
    """The controller's answer to each request."""

    topic = "control/reply"
    time: AwareDatetime
    of: str
    """The request's topic, under the site's."""
    accepted: bool
    text: str
    id: str | None = None
    by: str | None = Field(None, max_length=64)


Level = Literal["alarm", "warning", "manual", "note", "well"]
"""How much something needs the grower, beginning with the most."""


LONGEST_HEADLINE = 300


class Summary(Message):
    """A house at a glance, for the overview on the other houses' pages."""

    topic = "summary"
    time: AwareDatetime
    valid_until: AwareDatetime
    level: Level
    headline: str = Field(max_length=LONGEST_HEADLINE)
    t_in: float | None
    h_in: float | None
    page: str | None = Field(pattern="^https?://", max_length=300)


class Refusal(Message):
    topic = "control/refused"
    time: AwareDatetime
    of: str
    problem: str
