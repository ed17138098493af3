"""The part of `init` that shows what each sensor suite reads, and asks which is which."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import click
from pydantic import ValidationError

from greenhouse_bridge.link import SerialLink
from greenhouse_edge.climate.variables import DEFAULT_FIELDS
from greenhouse_edge.config.base import first_problem
from greenhouse_edge.config.stations import Station
from greenhouse_edge.monitoring.terminal import spell
from greenhouse_edge.sources.live_boxes import ask_box, conditions_in, outcome_of
from greenhouse_edge.sources.poller import ask
from greenhouse_edge.sources.source import Outcome
from greenhouse_edge.system.errors import UserError

# Two USB loggers look alike; only the socket that each is plugged into tells them apart.
BY_PATH = Path("/dev/serial/by-path")
SUITE_OUTDOORS = {"t_in": "inside_temperature", "h_in": "inside_humidity", **DEFAULT_FIELDS["outside"]}


class _Candidate(NamedTuple):
    name: str
    outcome: Outcome
    receiver: str = "console"
    keys: str = ""
    """Its lines in the config."""


def quoted(text: object) -> str:
    return json.dumps(str(text), ensure_ascii=False)


def stations_by_asking(ports: Sequence[str], hosts: Sequence[str]) -> str:
    """The tables for the config."""
    distinct = {path.resolve(): str(path) for path in sorted(BY_PATH.glob("*"), reverse=True)}  # udev gives two names
    is_told = bool(ports or hosts)
    found = _that_answer([*_consoles(ports if is_told else sorted(distinct.values())), *_transmitters(hosts)])
    if not (found or is_told):
        question = "No console answers. If you have a WeatherLink Live, give its address (Enter to stop)"
        host = click.prompt(question, "", show_default=False)
        found = _that_answer([*_transmitters([host] if host else [])])
    if not found:
        raise UserError(
            "no console answers; plug its logger in, or name it with --port PATH or --port socket://HOST:22222, "
            "or a WeatherLink Live with --host ADDRESS"
        )
    return _alone(found[0]) if len(found) == 1 else _inside_and_outside(found)


def _consoles(ports: Sequence[str]) -> Iterator[_Candidate]:
    for port in ports:
        with closing(SerialLink(port)) as link:
            yield _Candidate(port, ask(link), keys=f"port = {quoted(port)}\n")


def _transmitters(hosts: Sequence[str]) -> Iterator[_Candidate]:
    for given in hosts:
        try:
            host = str(Station(host=given, transmitter=1).host)
        except ValidationError as error:
            raise UserError(first_problem(error)) from None
        box = conditions_in(ask_box(host))
        if isinstance(box, str) or not box.suites:
            yield _Candidate(host, box if isinstance(box, str) else "it has no sensor suite; add one in Davis's app")
            continue
        for number in sorted(box.suites):
            keys = f"host = {quoted(host)}\ntransmitter = {number}\n"
            yield _Candidate(f"{host}, transmitter {number}", outcome_of(box, number), "WeatherLink Live", keys)


def _that_answer(candidates: list[_Candidate]) -> list[_Candidate]:
    found = []
    for candidate in candidates:
        if isinstance(candidate.outcome, str):
            click.echo(f"   {candidate.name}: {candidate.outcome}")
            continue
        found.append(candidate)
        fields = candidate.outcome.fields
        values = {name: fields[field] for name, field in SUITE_OUTDOORS.items() if field in fields}
        click.echo(f"{len(found)}. {candidate.name}")
        click.echo(f"   its sensor suite: {spell(values, 't_out', 'h_out', 'wind', 'radiation')}")
        click.echo(f"   the {candidate.receiver} itself: {spell(values, 't_in', 'h_in')}")
    return found


def _alone(only: _Candidate) -> str:
    table, receiver = f"[stations.inside]\n{only.keys}", only.receiver
    if click.confirm("Does its sensor suite hang in the crop?", default=None):
        return f"# Its sensor suite hangs in the crop.\n{table}"
    if not click.confirm(f"Does the {receiver} itself stand in the greenhouse?", default=None):
        raise UserError(f"then nothing measures the greenhouse; move the sensor suite or the {receiver} into it")
    fields = "".join(f"fields.{name} = {quoted(field)}\n" for name, field in SUITE_OUTDOORS.items())
    return f"# The {receiver} stands in the greenhouse, out of the sun; its suite is outdoors.\n{table}{fields}"


def _inside_and_outside(found: list[_Candidate]) -> str:
    def choose(question: str, numbers: list[int]) -> int:
        return int(click.prompt(question, type=click.Choice(numbers)))

    numbers = list(range(1, len(found) + 1))
    inside = choose("Which one's sensor suite hangs in the crop?", numbers)
    outside = choose("Which one's is outdoors? 0 for none", [*(number for number in numbers if number != inside), 0])
    advice = " Keep each logger in its USB socket." if found[inside - 1].receiver == "console" else ""
    text = f"# Its sensor suite hangs in the crop.{advice}\n[stations.inside]\n{found[inside - 1].keys}"
    return text + (f"\n[stations.outside]\n{found[outside - 1].keys}" if outside else "")
