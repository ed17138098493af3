"""`greenhouse control`: receive, decide, publish."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from greenhouse_edge.clock import Clock
from greenhouse_edge.config import Config, first_problem
from greenhouse_edge.control.controller import VALID_SECONDS, Controller
from greenhouse_edge.errors import Trouble, log
from greenhouse_edge.lifecycle import only_instance
from greenhouse_edge.messages import Alarm, Forecast, Reading
from greenhouse_edge.mqtt import Connection, Received, prefix

TICK_SECONDS = 30
START_SECONDS = 5


class ControlService:
    def __init__(self, config: Config, clock: Clock, connection: Connection) -> None:
        self._clock, self.connection = clock, connection
        self.controller = Controller(config, clock)
        self._due = clock.monotonic() + START_SECONDS  # time for the latest reading to be sent again
        self._stale: bool | None = None
        self._trouble = Trouble("messages")

    def serve(self) -> None:
        while True:
            self.step(self.connection.receive(self._due - self._clock.monotonic()))

    def step(self, arrived: list[Received]) -> None:
        """Decide if there is news, or if it is time."""
        news = [self._take(message) for message in arrived]
        if any(news) or self._clock.monotonic() >= self._due:
            self._due = self._clock.monotonic() + TICK_SECONDS
            decision = self.controller.decide()
            self.connection.publish(decision, VALID_SECONDS)
            if self._stale != (decision.mode == "fallback"):
                self._stale = decision.mode == "fallback"
                log.info("%s: %s", decision.mode, decision.reason)
                alarm = Alarm(time=decision.time, name="stale_sensor", active=self._stale, text=decision.reason)
                self.connection.publish(alarm, math.inf)

    def _take(self, message: Received) -> bool:
        try:
            if message.topic.endswith(Reading.topic):
                return self.controller.inputs.add_reading(Reading.model_validate_json(message.payload))
            return self.controller.inputs.add_forecast(Forecast.model_validate_json(message.payload))
        except ValidationError as error:
            self._trouble.report(f"ignoring a bad message on {message.topic}: {first_problem(error)}")
            return False


@contextmanager
def control_service(config: Config, clock: Clock) -> Iterator[ControlService]:
    site = config.site
    topics = [prefix(site.name) + kind.topic for kind in (Reading, Forecast)]
    with only_instance(site.state_dir, "control"), Connection(config.mqtt, site.name, "control", clock, topics) as link:
        log.info("controlling %s, under %s", site.name, link.prefix)
        yield ControlService(config, clock, link)
