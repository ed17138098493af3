"""The part of `doctor` that checks the stations and the inputs."""

from collections.abc import Iterator
from contextlib import closing

from greenhouse_bridge.davis import console, logger
from greenhouse_bridge.link import LinkError, SerialLink
from greenhouse_edge.alarms.conditions import LOW_CONSOLE_VOLTS
from greenhouse_edge.commissioning.finding import Finding, Level
from greenhouse_edge.config import Config
from greenhouse_edge.history.store import Store
from greenhouse_edge.messages import Reading
from greenhouse_edge.monitoring.listening import Heard
from greenhouse_edge.sources.archive_times import as_seconds, legal_offset
from greenhouse_edge.sources.live_boxes import CLOCKS_AGREE_SECONDS, conditions_of_running_box, outcome_of
from greenhouse_edge.sources.poller import ask
from greenhouse_edge.sources.readings import Readings
from greenhouse_edge.sources.source import Outcome
from greenhouse_edge.system.clock import Clock

CLOCK_SECONDS = 300


def _sensors(config: Config, reading: Reading, with_inputs: bool) -> Iterator[Finding]:
    for role, state in reading.stations.items():
        subject, wanted = f"{role} station", config.fields[role]
        if state.problem:
            yield Finding("FAIL", subject, state.problem)
            continue
        yield Finding(
            "ok", subject, ", ".join(f"{n} {reading.live_values[n]:g}" for n in wanted if n in reading.live_values)
        )
        if "radiation" in wanted and reading.radiation is None:
            yield Finding(
                "note", subject, "no radiation, as on a stock Vue; a sensor can be added as [inputs.radiation]"
            )
        if "wind" in wanted and reading.wind is None:
            level: Level = "FAIL" if config.needs_wind else "note"
            yield Finding(level, subject, "no wind, so no storm protection; check the anemometer")
        if state.transmitter_battery_low:
            yield Finding("FAIL", subject, "the sensor suite's battery is low; replace it")
        if state.console_battery_v is not None and state.console_battery_v < LOW_CONSOLE_VOLTS:
            yield Finding(
                "FAIL", subject, "the console's batteries are flat, so a power cut would stop its logger; replace them"
            )
    for name, source in config.inputs.items() if with_inputs else ():
        if name in reading.inputs:
            yield Finding("FAIL", f"input {name}", reading.inputs[name].problem)
        elif name in reading.live_values:
            yield Finding("ok", f"input {name}", f"{reading.live_values[name]:g}")
        else:
            yield Finding("FAIL", f"input {name}", f"nothing believable on {source.topic}; check its sender and unit")


def _console_clock(config: Config, role: str, offset: float, now: float) -> Finding:
    wrong = offset - legal_offset(config.site.timezone, now)
    if abs(wrong) < CLOCK_SECONDS:
        return Finding("ok", f"{role} clock", f"{wrong:+.0f} s")
    return Finding(
        "note",
        f"{role} clock",
        f"{wrong / 60:+.0f} minutes off; catching up allows for it, but set it, or check site.timezone",
    )


def by_asking_them(config: Config, clock: Clock) -> Iterator[Finding]:
    """Only while the service is not using them."""
    if config.inputs:
        yield Finding("note", "inputs", "not checked, since only `run` listens to them; start it and try again")
    transmitters = config.stations.transmitters
    boxes = {
        host: conditions_of_running_box(host, clock.now())
        for host in {transmitter.host for transmitter in transmitters.values()}
    }
    outcomes: dict[str, Outcome] = {
        role: outcome_of(boxes[host], number) for role, (host, number) in transmitters.items()
    }
    later = [
        Finding(
            "note", "WeatherLink Live", f"the clock at {host} is not ours; let it reach the internet, which sets it"
        )
        for host, found in boxes.items()
        if not isinstance(found, str) and abs(found.ts - clock.now()) > CLOCKS_AGREE_SECONDS
    ]
    for role, port in config.stations.consoles.items():
        with closing(SerialLink(port.path, port.baud)) as link:
            outcomes[role] = ask(link)
            if isinstance(outcomes[role], str):
                continue
            try:
                console.wake(link)
                later.append(_console_clock(config, role, as_seconds(logger.clock(link)) - clock.now(), clock.now()))
                if (minutes := logger.interval_minutes(link)) > 5:
                    cure = "set it to 5 with WeatherLink, which erases what it holds"
                    later.append(
                        Finding(
                            "note",
                            f"{role} logger",
                            f"it logs every {minutes} minutes, too coarsely to fill gaps; {cure}",
                        )
                    )
            except LinkError as error:
                later.append(Finding("note", f"{role} clock", str(error)))
    yield from _sensors(config, Readings(config.fields, config.offsets).combine(clock.now(), outcomes, {}), False)
    yield from later


def through_the_service(config: Config, heard: Heard | None, now: float) -> Iterator[Finding]:
    if heard is None:
        yield Finding(
            "note", "stations", "not checked: the service holds the ports, and can only be asked through the broker"
        )
        return
    if not (reading := heard.latest.fresh_reading(now)):
        yield Finding(
            "FAIL",
            "stations",
            "`greenhouse run` holds the ports, but no reading is heard; see its log, or stop it and try again",
        )
        return
    yield from _sensors(config, reading, True)
    with closing(Store(config.site.state_dir, read_only=True)) as store:
        for role in config.fields:
            if cursor := store.cursor(role):
                yield _console_clock(config, role, cursor.offset, cursor.time)
