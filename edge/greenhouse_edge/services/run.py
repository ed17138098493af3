"""`greenhouse run`: poll, publish, store, wait. This only wires the parts together."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from greenhouse_edge.broker.connection import REFRESH_TOPIC, STATUS_TOPICS, Connection, calls_for_resend, prefix
from greenhouse_edge.climate.variables import STEP_SECONDS
from greenhouse_edge.config import Config
from greenhouse_edge.forecast.restoring import SiteForecasts
from greenhouse_edge.history.clock_watch import ClockChange
from greenhouse_edge.history.recorder import HistoryRecorder, Sample
from greenhouse_edge.history.store import Store
from greenhouse_edge.messages import Forecast, Plan, Reading
from greenhouse_edge.monitoring import houses
from greenhouse_edge.monitoring.home_assistant import Discovery, birth_topics
from greenhouse_edge.monitoring.latest import FROM_CONTROL, LatestMessages
from greenhouse_edge.sensors.health_file import HealthFile
from greenhouse_edge.services.display import Display
from greenhouse_edge.services.sequence import PollMessage, follow_poll
from greenhouse_edge.services.site_planner import SitePlanner
from greenhouse_edge.sources.consoles import Consoles
from greenhouse_edge.sources.live_boxes import LiveBoxes
from greenhouse_edge.sources.poller import DEADLINE_SECONDS
from greenhouse_edge.sources.positions import ReportedPositions
from greenhouse_edge.sources.readings import Readings
from greenhouse_edge.sources.serial_log import SerialLogWriter
from greenhouse_edge.sources.source import Poll, Source
from greenhouse_edge.sources.topics import TopicInputs
from greenhouse_edge.system.clock import Clock
from greenhouse_edge.system.errors import UserError, log
from greenhouse_edge.system.lifecycle import notify, only_instance

LONGEST_WAIT_SECONDS = 5.0  # so that a jump of the clock is noticed


class ForecastService:
    """Joins the sources, the forecast, the plan and the history to the broker and the page."""

    def __init__(self, config: Config, clock: Clock, stack: ExitStack, record: Path | None, note: str) -> None:
        site = config.site
        if not config.measured:
            raise UserError("the config has no station; add [stations.inside] with its port or host")
        self._poll_seconds = site.poll_seconds
        self._clock = clock
        stack.enter_context(only_instance(site.state_dir, "run"))

        self._health_file = HealthFile(site.state_dir, clock)
        self._readings = Readings(config.fields, config.offsets, self._health_file.read())
        stack.callback(self._health_file.write, self._readings.health)
        self._serial_log = SerialLogWriter(record, config, note) if record else None

        store = stack.enter_context(closing(Store(site.state_dir)))
        self._history = stack.enter_context(closing(HistoryRecorder(store, clock)))
        self._forecasts = SiteForecasts(site, store, clock, self._history.clock_is_trusted)
        self._planning = SitePlanner(config, store, clock) if config.devices else None
        if self._planning:
            stack.callback(self._planning.save)
        self._consoles = stack.enter_context(closing(Consoles(config, clock, store)))
        # The stations take seconds, so they come first. Where two sources give one variable, the later one counts.
        self._sources: list[Source] = [
            self._consoles,
            LiveBoxes(config.stations.transmitters),
            ReportedPositions(site.name),
            TopicInputs(config.inputs, clock),
        ]

        self.latest = LatestMessages(config)
        self._discovery = Discovery(config)
        ours = prefix(site.name)
        self._callers = {ours + STATUS_TOPICS["control"], ours + REFRESH_TOPIC, *birth_topics(config)}
        topics = {self._discovery.topic, *self._callers, *houses.TOPICS, *(ours + kind.topic for kind in FROM_CONTROL)}
        topics.update(*(source.topics for source in self._sources))
        self.connection = Connection(config.mqtt, site.name, "run", clock, topics, site.state_dir)
        self.connection.retained = self._discovery.retained
        stack.enter_context(self.connection)

        self.display = Display(config, clock, self.latest, self.connection, self._history)
        stack.enter_context(closing(self.display))
        log.info("forecasting for %s, under %s", site.name, ours)

    def serve(self) -> None:
        notify("READY=1")
        while True:
            notify("WATCHDOG=1")
            slot = self._clock.now() // self._poll_seconds
            self.poll()
            while self._clock.now() // self._poll_seconds == slot:
                notify("WATCHDOG=1")
                is_busy = self.do_chores()
                wait = min(self._clock.seconds_to_next(self._poll_seconds), LONGEST_WAIT_SECONDS)
                self.listen(0 if is_busy else wait)

    def poll(self) -> None:
        self._follow_the_clock()
        poll = Poll(math.floor(self._clock.now()))
        self._forecasts.prepare_for(poll.time)
        for source in self._sources:
            source.add_to(poll)
            self.listen(0)
        last_mark = self._forecasts.pipeline.last_mark
        planner = self._planning.planner if self._planning else None
        if sample := follow_poll(poll, self._readings, self._forecasts.pipeline, self._publish, planner):
            self._store(sample)
            self._consoles.note_mark(poll, missed_a_mark=sample.mark - last_mark > STEP_SECONDS)
        if self._serial_log:
            self._serial_log.add(poll)
        self._health_file.write_if_due(self._readings.health)
        self.display.after_poll()

    def do_chores(self) -> bool:
        """A few milliseconds of work between polls. False when there is no more."""
        self._follow_the_clock()
        is_relearning = self._forecasts.relearn(history_has_changed=self._consoles.store_downloads())
        is_studying = self._planning is not None and self._planning.do_chores()
        return is_relearning or is_studying

    def listen(self, seconds: float) -> None:
        for message in self.connection.receive(seconds):
            for source in self._sources:
                source.hear(message)
            self._discovery.hear(message, self.connection)
            self.display.hear_of_others(message)
            if message.topic in self._callers and calls_for_resend(message):
                self.connection.resend()
            topic = message.topic.removeprefix(self.connection.prefix)
            if from_control := self.latest.hear(topic, message.payload, FROM_CONTROL):
                self._history.hear(from_control)
                self.display.hear(from_control)
                if self._planning:
                    self._planning.planner.hear(from_control)
        self.display.keep_up()

    def _publish(self, message: PollMessage) -> None:
        if isinstance(message, Reading):
            valid_seconds = self._poll_seconds + DEADLINE_SECONDS
        elif isinstance(message, Forecast | Plan):
            valid_seconds = message.valid_until.timestamp() - self._clock.now()
        else:
            valid_seconds = STEP_SECONDS
        self.connection.publish(message, valid_seconds)
        self.latest.post(message)

    def _store(self, sample: Sample) -> None:
        was_failing = self._history.is_failing
        self._history.add(sample)
        if was_failing and not self._history.is_failing:
            self._consoles.reread_loggers()

    def _follow_the_clock(self) -> None:
        if change := self._history.follow_the_clock():
            self._consoles.reread_loggers(needs_agreement=change is ClockChange.DISTURBED)
            if change.is_a_step:
                self._forecasts.start_afresh()


@contextmanager
def forecast_service(
    config: Config, clock: Clock, record: Path | None = None, note: str = ""
) -> Iterator[ForecastService]:
    with ExitStack() as stack:
        yield ForecastService(config, clock, stack, record, note)
