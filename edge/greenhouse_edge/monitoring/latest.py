"""The latest message of each kind, and what is wrong at present."""

from contextlib import suppress

from pydantic import ValidationError

from greenhouse_edge.broker.connection import STATUS_TOPICS
from greenhouse_edge.climate.variables import TARGETS
from greenhouse_edge.config import Config
from greenhouse_edge.messages import (
    Actuators,
    Alarm,
    Decision,
    Forecast,
    Heartbeat,
    Message,
    Plan,
    Reading,
    Reply,
    Score,
    TargetsInUse,
)

FROM_RUN = (Reading, Plan, Forecast, Score)
FROM_CONTROL = (Decision, Actuators, Alarm, Heartbeat, TargetsInUse, Reply)
MOST_ALARMS = 128
SILENT_SECONDS = 150  # two heartbeats have been missed
SCORE_SECONDS = 3600  # a score moves slowly, and none comes while the service relearns


class LatestMessages:
    """The latest message of each kind, for the displays.

    One thread writes. Others may read at any time, since its dictionaries are replaced and never changed.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        self.stale_seconds = config.stale_seconds
        self._controller_has_run = (config.site.state_dir / "control.json").exists()
        self._controller_has_left = False
        self.by_topic: dict[str, Message] = {}
        self.alarms: dict[str, Alarm] = {}

    def get[M: Message](self, kind: type[M]) -> M | None:
        message = self.by_topic.get(kind.topic)
        return message if isinstance(message, kind) else None

    def post(self, message: Message) -> None:
        if isinstance(message, Alarm):
            alarms = [*(alarm for alarm in self.alarms.values() if alarm.name != message.name), message]
            self.alarms = {alarm.name: alarm for alarm in alarms[-MOST_ALARMS:] if alarm.active}
        else:
            self.by_topic = self.by_topic | {message.topic: message}
        if isinstance(message, Heartbeat):  # we may have missed an alarm's start or end, and its value moves on
            known = self.alarms | {alarm.name: alarm for alarm in message.standing[:MOST_ALARMS]}
            self.alarms = {name: alarm for name, alarm in known.items() if name in message.alarms}
        if isinstance(message, Heartbeat | Decision):
            self._controller_has_run = True

    def hear(self, topic: str, payload: bytes, kinds: tuple[type[Message], ...]) -> Message | None:
        if topic == STATUS_TOPICS["control"] and payload:
            self._controller_has_run = True
            self._controller_has_left = payload != b"online"
        for kind in kinds:
            if kind.topic == topic:
                with suppress(ValidationError):
                    self.post(message := kind.model_validate_json(payload))
                    return message
        return None

    def fresh_reading(self, now: float) -> Reading | None:
        reading = self.get(Reading)
        return reading if reading and abs(now - reading.time.timestamp()) <= self.stale_seconds else None

    def valid[Expiring: (Forecast, Plan, Decision, Actuators)](
        self, kind: type[Expiring], now: float
    ) -> Expiring | None:
        message = self.get(kind)
        return message if message and now <= message.valid_until.timestamp() else None

    def from_controller[OfControl: (Decision, Actuators)](self, kind: type[OfControl], now: float) -> OfControl | None:
        """Once it has stopped, the devices go their own way, however recent its last word is."""
        return None if self._controller_has_left else self.valid(kind, now)

    def fresh_score(self, now: float) -> Score | None:
        score = self.get(Score)
        return score if score and now - score.time.timestamp() <= SCORE_SECONDS else None

    def problems(self, now: float) -> list[str]:
        return self.forecast_problems(now) + self.controller_problems(now)

    def controller_is_up(self, now: float) -> bool:
        """Until it has its first reading, only its heartbeat shows it."""
        heartbeat = self.get(Heartbeat)
        beats = heartbeat is not None and abs(now - heartbeat.time.timestamp()) <= SILENT_SECONDS
        return not self._controller_has_left and (beats or self.valid(Decision, now) is not None)

    def controller_problems(self, now: float) -> list[str]:
        if self.controller_is_up(now):
            heartbeat = self.get(Heartbeat)
            return list(heartbeat.problems) if heartbeat else []
        if self._config.devices:
            return ["the controller is silent, so nothing is being controlled and nobody is watching for alarms"]
        return ["the controller is silent, so nobody is watching for alarms"] if self._needs_a_watcher(now) else []

    def _needs_a_watcher(self, now: float) -> bool:
        """A site that has only ever forecast, and whose house is within its limits, may do without the controller."""
        config = self._config
        reading = self.fresh_reading(now)
        if config.alarms.watched_elsewhere:
            return False
        t_in = reading.t_in if reading else None
        at_a_limit = t_in is not None and not config.frost_alarm < t_in < config.heat_alarm
        return self._controller_has_run or at_a_limit or bool(config.alarms.notify or config.alarms.heartbeat_url)

    def forecast_problems(self, now: float) -> list[str]:
        reading = self.fresh_reading(now)
        forecast = self.valid(Forecast, now)
        if reading is None:
            return ["there is no recent reading"]
        found = [f"{role} station: {state.problem}" for role, state in reading.stations.items() if state.problem]
        if not found and (reading.t_in is None or reading.h_in is None):
            causes = dict.fromkeys(state.problem for name, state in reading.inputs.items() if name in TARGETS)
            found.append("; ".join(["inside temperature or humidity is missing", *causes]))
        if not found and not (forecast and forecast.horizons):
            found.append("there is no valid forecast")
        return found
