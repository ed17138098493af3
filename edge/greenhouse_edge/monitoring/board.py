"""The latest message of each kind, and what is wrong at present."""

from contextlib import suppress
from typing import TypeVar

from pydantic import ValidationError

from greenhouse_edge.config import Config
from greenhouse_edge.messages import Actuators, Alarm, Decision, Forecast, Heartbeat, Message, Reading, Score

FROM_RUN = (Reading, Forecast, Score)
FROM_CONTROL = (Decision, Actuators, Alarm, Heartbeat)
MOST_ALARMS = 128
M = TypeVar("M", bound=Message)


class Board:
    """One thread writes. Others may read at any time, since its dictionaries are replaced and never changed."""

    def __init__(self, config: Config) -> None:
        self.stale_seconds, self._has_equipment = config.stale_seconds, bool(config.fans or config.curtains)
        self.latest: dict[str, Message] = {}
        self.alarms: dict[str, Alarm] = {}

    def get(self, kind: type[M]) -> M | None:
        message = self.latest.get(kind.topic)
        return message if isinstance(message, kind) else None

    def post(self, message: Message) -> None:
        if isinstance(message, Alarm):
            alarms = [*(alarm for alarm in self.alarms.values() if alarm.name != message.name), message]
            self.alarms = {alarm.name: alarm for alarm in alarms[-MOST_ALARMS:] if alarm.active}
        else:
            self.latest = self.latest | {message.topic: message}
        if isinstance(message, Heartbeat):  # we may have missed an alarm's end
            self.alarms = {name: alarm for name, alarm in self.alarms.items() if name in message.alarms}

    def hear(self, topic: str, payload: bytes, kinds: tuple[type[Message], ...]) -> Message | None:
        for kind in kinds:
            if kind.topic == topic:
                with suppress(ValidationError):
                    self.post(message := kind.model_validate_json(payload))
                    return message
        return None

    def fresh_reading(self, now: float) -> Reading | None:
        reading = self.get(Reading)
        return reading if reading and abs(now - reading.time.timestamp()) <= self.stale_seconds else None

    def valid(self, kind: type[M], now: float) -> M | None:
        """For the kinds that have a `valid_until`."""
        message = self.get(kind)
        return message if message and now <= vars(message)["valid_until"].timestamp() else None

    def fresh_score(self, now: float) -> Score | None:
        score = self.get(Score)
        return score if score and now - score.time.timestamp() <= 3600 else None

    def problems(self, now: float) -> list[str]:
        silent = self._has_equipment and not self.valid(Decision, now)
        return self._forecast_problems(now) + ["the controller is silent, so nothing is being controlled"] * silent

    def _forecast_problems(self, now: float) -> list[str]:
        reading, forecast = self.fresh_reading(now), self.valid(Forecast, now)
        if reading is None:
            return ["there is no recent reading"]
        found = [f"{role} station: {state.problem}" for role, state in reading.stations.items() if state.problem]
        if not found and (reading.t_in is None or reading.h_in is None):
            found.append("inside temperature or humidity is missing")
        return found or ([] if forecast and forecast.horizons else ["there is no valid forecast"])
