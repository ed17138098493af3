"""`greenhouse run`: poll, publish, store, wait."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from pydantic import ValidationError

from greenhouse_edge.clock import Clock, utc
from greenhouse_edge.config import Config
from greenhouse_edge.errors import UserError, log
from greenhouse_edge.forecast.installed import Installed
from greenhouse_edge.forecast.pipeline import RECENT_SAMPLES, RELEARNED_SAMPLES, Pipeline
from greenhouse_edge.history.store import Store
from greenhouse_edge.lifecycle import only_instance
from greenhouse_edge.messages import Actuators
from greenhouse_edge.mqtt import STATUS_TOPICS, Connection, prefix
from greenhouse_edge.stations.poller import Poller
from greenhouse_edge.stations.readings import Readings
from greenhouse_edge.stations.serial_log import Entry, Header, Recorder
from greenhouse_edge.variables import STEP_SECONDS

RELEARNED_AT_A_TIME = 24
LONGEST_WAIT_SECONDS = 5.0  # so that a jump of the clock is noticed


class ForecastService:
    def __init__(self, config: Config, clock: Clock, stack: ExitStack, record: Path | None, note: str) -> None:
        site, stations = config.site, config.stations
        if stations is None:
            raise UserError("the config has no console; add [stations.inside] with its port")
        self._clock, self._poll_seconds = clock, site.poll_seconds
        self._model_stamp = b""
        self._positions: Actuators | None = None
        self._position, self._models = site.position, Installed(site.state_dir)
        self._readings = Readings(stations.fields)
        stack.enter_context(only_instance(site.state_dir, "run"))
        header = Header(format="greenhouse-serial-log", note=note, position=site.position, fields=stations.fields)
        self._recorder = Recorder(record, header) if record else None
        self._poller = stack.enter_context(closing(Poller(stations.present)))
        self.store = stack.enter_context(closing(Store(site.state_dir)))
        self._restore()
        if not clock.is_trusted():  # the newest stored samples may be hours old, and only look fresh
            self._pipeline.interrupt()
        topics = [prefix(site.name) + topic for topic in (STATUS_TOPICS["control"], Actuators.topic)]
        self.connection = stack.enter_context(Connection(config.mqtt, site.name, "run", clock, topics))
        log.info("forecasting for %s, under %s", site.name, self.connection.prefix)

    def serve(self) -> None:
        while True:
            slot = self._slot()
            self.poll()
            while self._slot() == slot:
                wait = min((slot + 1) * self._poll_seconds - self._clock.now(), LONGEST_WAIT_SECONDS)
                self.listen(0 if self.relearn() else wait)

    def relearn(self) -> bool:
        """A few milliseconds of learning from history. False when it is all done."""
        return self._pipeline.relearn(RELEARNED_AT_A_TIME)

    def poll(self) -> None:
        now = math.floor(self._clock.now())
        if self._pipeline.has_passed(now):
            log.warning("the clock was set back; rebuilding the window")
            self._restore()
            self._pipeline.interrupt()
        poll = self._poller.poll()
        self.listen(0)
        positions = self._positions.values if self._positions and self._positions.holds_at(now) else {}
        reading = self._readings.combine(now, poll.outcomes, positions)
        self.connection.publish(reading, self._poll_seconds)
        mark = self._pipeline.mark_of(reading)
        if forecast := self._pipeline.forecast(reading):
            self.connection.publish(forecast, forecast.valid_until.timestamp() - self._clock.now())
        if mark and reading.values:
            self.store.add(mark, reading.values, self._clock.is_trusted())
        if mark and (score := self._pipeline.learn()):
            self.connection.publish(score, STEP_SECONDS)
        if self._recorder:
            self._recorder.add(Entry(time=utc(now), traffic=poll.traffic, late=poll.late, positions=positions))
        if self._models.stamp() != self._model_stamp:
            self._restore()
            log.info("now forecasting with the model %s", self._pipeline.model.name)

    def listen(self, seconds: float) -> None:
        for message in self.connection.receive(seconds):
            if message.topic.endswith(Actuators.topic):
                with suppress(ValidationError):
                    self._positions = Actuators.model_validate_json(message.payload)
            elif message.payload == b"online" and not message.retained:
                self.connection.resend()  # a controller that has just connected need not wait for the next poll

    def _slot(self) -> int:
        return int(self._clock.now() // self._poll_seconds)

    def _restore(self) -> None:
        now, self._model_stamp = self._clock.now(), self._models.stamp()
        recent, past = (self.store.newest(count, now) for count in (RECENT_SAMPLES, RELEARNED_SAMPLES))
        self._pipeline: Pipeline = Pipeline(self._models.load_or_shipped(), self._position, recent, past)


@contextmanager
def forecast_service(
    config: Config, clock: Clock, record: Path | None = None, note: str = ""
) -> Iterator[ForecastService]:
    with ExitStack() as stack:
        yield ForecastService(config, clock, stack, record, note)
