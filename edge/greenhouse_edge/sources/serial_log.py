"""The serial log: JSON lines, with a header at each start of the service and then one line for each poll."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError

from greenhouse_bridge.traffic import Event, ReplayLink
from greenhouse_edge.climate.variables import LIVE_VALUES
from greenhouse_edge.config import Config
from greenhouse_edge.config.stations import Transmitter
from greenhouse_edge.sources.live_boxes import ReplyReader
from greenhouse_edge.sources.poller import TOO_SLOW, ask
from greenhouse_edge.sources.source import BoxReply, Poll
from greenhouse_edge.system.clock import utc
from greenhouse_edge.system.errors import FaultLog, UserError, log

VERSION = 2
WITHOUT_A_BOX_VERSION = 1  # such a log is still one that the first release can replay
LONGEST_LINE = 1_000_000


def _decodable(event: Event) -> Event:
    if event.kind != "error":
        bytes.fromhex(event.data)
    return event


def _known_variables(fields: dict[str, Any]) -> dict[str, Any]:
    return {variable: field for variable, field in fields.items() if variable in LIVE_VALUES}


Numbers = Annotated[dict[str, FiniteFloat], AfterValidator(_known_variables)]


class Header(BaseModel):
    """What a replay needs to know of the config."""

    format: Literal["greenhouse-serial-log"]
    version: int = VERSION
    note: str = ""
    position: tuple[Annotated[float, Field(ge=-90, le=90)], Annotated[float, Field(ge=-180, le=180)]] | None
    fields: dict[str, Annotated[dict[str, str], AfterValidator(_known_variables)]]
    offsets: Numbers = {}
    transmitters: dict[str, Transmitter] = {}


class Entry(BaseModel):
    """One poll."""

    time: AwareDatetime
    late: list[str] = []
    inputs: Numbers = {}
    """What came over MQTT."""
    traffic: dict[str, list[Annotated[Event, AfterValidator(_decodable)]]]
    replies: dict[str, BoxReply] = {}

    def poll(self, boxes: ReplyReader) -> Poll:
        """Hold the recorded conversations again."""
        answers = {role: ask(ReplayLink(events)) for role, events in self.traffic.items()}
        answers |= boxes.outcomes(self.replies, self.time.timestamp())
        return Poll(self.time.timestamp(), answers | dict.fromkeys(self.late, TOO_SLOW), self.inputs)


class SerialLogWriter:
    """Appends, and opens the file for each line, so that logrotate can take it away at any time."""

    def __init__(self, path: Path, config: Config, note: str) -> None:
        self._path = path
        self._header = Header(
            format="greenhouse-serial-log",
            version=VERSION if config.stations.transmitters else WITHOUT_A_BOX_VERSION,
            transmitters=config.stations.transmitters,
            note=note,
            position=config.site.position,
            fields=config.fields,
            offsets=config.offsets,
        )
        self._fault_log = FaultLog(f"serial log {path}")
        self._needs_header = True
        try:
            with path.open("a+b") as file:
                file.seek(0)
                start = file.read(100)
        except OSError as error:
            raise UserError(f"cannot record to {path}: {error.strerror}") from error
        if start and self._header.format.encode() not in start:
            raise UserError(f"{path} exists and is not a serial log; record to another file")

    def add(self, poll: Poll) -> None:
        entry = Entry(
            time=utc(poll.time), traffic=poll.traffic, late=poll.late, inputs=poll.inputs, replies=poll.replies
        )
        try:
            with self._path.open("a", encoding="utf-8") as file:
                is_empty = file.tell() == 0
                if self._needs_header and not is_empty:
                    print(file=file)  # a power cut may have left half a line
                if self._needs_header or is_empty:
                    print(self._header.model_dump_json(), file=file)
                print(entry.model_dump_json(exclude_defaults=True), file=file)
            problem = None
        except OSError as error:
            problem = f"{error.strerror}; running on without recording"
        self._needs_header = problem is not None
        self._fault_log.report(problem)


def read_log(path: Path) -> Iterator[Header | Entry]:
    """A header comes first. A damaged line after it is skipped with a warning."""
    parse = TypeAdapter[Entry | Header](Entry | Header).validate_json
    started = False
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), ""), start=1):
                if not line.strip():
                    continue
                try:
                    item = parse(line)
                except ValidationError:
                    item = None
                if isinstance(item, Header) and item.version > VERSION:
                    raise UserError(f"{path} was recorded by a newer greenhouse-edge; upgrade this installation")
                started = started or isinstance(item, Header)
                if not started:
                    break
                if item is None:
                    log.warning("%s: skipping damaged line %d", path, number)
                else:
                    yield item
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    if not started:
        raise UserError(f"{path} does not start with a serial log's header; record one with `greenhouse run --record`")
