"""Each feature beside its rival, in one run: python -m tests.benchmarks.speed HISTORY.csv"""

import itertools
import json
import multiprocessing
import queue
import sys
import tempfile
import threading
import time
import timeit
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import torch
from weewx.drivers import vantage

from greenhouse_bridge.davis.loop import Loop
from greenhouse_bridge.emulator import Emulator
from greenhouse_bridge.emulator.frames import loop_packet
from greenhouse_edge.config import load_config
from greenhouse_edge.forecast.forecaster import Forecaster
from greenhouse_edge.forecast.model import SHIPPED_MODEL, Model
from greenhouse_edge.importing.reader import read_history
from greenhouse_edge.services.control import control_service
from greenhouse_edge.services.run import forecast_service
from greenhouse_edge.system.clock import SteppedClock, utc
from greenhouse_training.learning.export import load_network
from tests.parts import NOON, Mosquitto, Subscriber, finish_downloads, greenhouse, write_config

FAN = '[[fans]]\nname = "fan"\ndialect = "plain"\ntopic = "fan"\nkind = "variable"'
FIELDS = {"outside_temperature": 27.0, "outside_humidity": 60, "wind": 2, "radiation": 500}


def best(action, number):
    return min(timeit.repeat(action, number=number, repeat=7)) / number


def inference(history):
    model, network, samples = Model(), load_network(SHIPPED_MODEL), list(history.samples())
    forecaster, start = Forecaster(model), time.process_time()
    for sample in samples:
        forecaster.observe(*sample)
    print(f"one forecast with learning: {1000 * (time.process_time() - start) / len(samples):.2f} ms of CPU")
    torch.set_num_threads(1)
    window = forecaster.window.rows[None]
    with torch.inference_mode():
        ours, theirs = best(lambda: model.run(window), 300), best(lambda: network(torch.from_numpy(window)), 300)
    print(f"inference: {1e6 * ours:.0f} µs, {theirs / ours:.1f} times as fast as eager torch")


def decoding(folder):
    with Emulator(folder / "weewx") as console:
        station = vantage.Vantage(type="serial", port=str(console.path))
        station.closePort()
    packet = loop_packet(FIELDS)
    ours = best(lambda: Loop.from_bytes(packet), 2000)
    theirs = best(lambda: (vantage.crc16(packet), station._unpackLoopPacket(packet[:95])), 2000)
    print(f"LOOP decoding with its CRC: {1e6 * ours:.1f} µs, {theirs / ours:.1f} times as fast as weewx")


def latency(folder, broker, history, stack):
    """The services are threads here, so that one clock times it all; they share the interpreter's lock."""
    clock, arrivals, sent = SteppedClock(NOON), queue.Queue(), []
    config = load_config(write_config(folder, broker.port, FAN, "[control]\nstagger_seconds = 0"))
    console = stack.enter_context(Emulator(folder / "inside"))
    console.line = lambda data: sent.append(time.perf_counter()) or data
    run, control = (stack.enter_context(service(config, clock)) for service in (forecast_service, control_service))
    listener, sender = (stack.enter_context(Subscriber(broker.port, "bare")).client for _ in range(2))
    sender.unsubscribe("bare")
    listener.subscribe([("greenhouse/house1/forecast", 0), ("fan", 0)])
    listener.on_message = lambda _client, _data, message: arrivals.put((message.topic[-4:], time.perf_counter()))
    assert run.connection.subscribed.wait(20) and control.connection.subscribed.wait(20)
    stack.callback((stopped := threading.Event()).set)

    def serve():
        while not stopped.is_set():
            if arrived := control.connection.receive(0.2):
                control.step(arrived)

    def next_of(*topics):
        found = {}
        while not set(topics) <= found.keys():
            found.setdefault(*arrivals.get(timeout=10))
        return [found[topic] for topic in topics]

    threading.Thread(target=serve, daemon=True).start()
    rows = []
    for _, values in itertools.islice((sample for sample in history.samples() if "h_in" in sample[1]), 600):
        console.fields = {"outside_temperature": values["t_in"], "outside_humidity": values["h_in"]}
        clock.advance(300)
        run.poll()
        ours = [arrival - sent[-1] for arrival in next_of("cast", "fan")]
        finish_downloads()
        time.sleep(0.01)
        start = time.perf_counter()
        sender.publish("bare", "x" * 1500)
        rows.append([next_of("bare")[0] - start, *ours])
    bare, forecast, command = np.percentile([row for row in rows[20:] if min(row) > 0], 99, axis=0)
    print(
        f"99th percentiles: bare MQTT {1000 * bare:.2f} ms; last byte to forecast {forecast / bare:.1f} times that,",
        end=" ",
    )
    print(f"to command {command / bare:.1f} times")


def measured_celsius(number):
    """Each house has its own, and its own target, so that a message in the wrong place shows."""
    return 10 + number / 2


def target_celsius(number):
    return round(20 + number / 10, 1)


def some_houses(folder, port, numbers, marks, together):
    """Ten to a process, since select() cannot watch the descriptors of fifty."""
    clock, houses = SteppedClock(NOON), []
    with ExitStack() as stack:
        for number in numbers:
            (home := folder / str(number)).mkdir()
            stack.enter_context(Emulator(home / "inside", FIELDS | {"outside_temperature": measured_celsius(number)}))
            path = write_config(home, port, f"[control]\ntemperature = {target_celsius(number)}")
            path.write_text(path.read_text().replace("house1", f"h{number}"))
            houses.append(
                [stack.enter_context(s(load_config(path), clock)) for s in (forecast_service, control_service)]
            )
        assert all(service.connection.subscribed.wait(30) for pair in houses for service in pair)
        for _ in range(marks):
            together.wait(60)
            clock.advance(300)
            for run, _ in houses:
                run.poll()
            for _, control in houses:
                while control.core.controller.inputs.age("t_in") and (arrived := control.connection.receive(10)):
                    control.step(arrived)


def many_houses(folder, broker, stack, count=50, marks=20):
    subscriber, context = (
        stack.enter_context(Subscriber(broker.port, "greenhouse/#")),
        multiprocessing.get_context("spawn"),
    )
    together = context.Barrier(count // 10)
    groups = [(folder, broker.port, range(first, first + 10), marks, together) for first in range(0, count, 10)]
    workers = [context.Process(target=some_houses, args=group) for group in groups]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    time.sleep(1)
    wrong = 0
    for number in range(count):
        readings, forecasts, decisions = (
            subscriber.json(f"/greenhouse/h{number}/{t}") for t in ("reading", "forecast", "control")
        )
        celsius = measured_celsius(number)
        right_times = (
            {each["time"] for each in readings if abs(each["t_in"] - celsius) < 0.04},
            {each["issued_at"] for each in forecasts if abs(each["horizons"][0]["t_in"] - celsius) < 0.25},
            {each["time"] for each in decisions if each["target_t_in"] == target_celsius(number)},
        )
        wrong += sum(abs(marks - len(times)) for times in right_times)
    print(f"{count} houses on one broker: {wrong} of {3 * count * marks} messages lost or crossed")
    assert not wrong


def lengths(folder, path):
    header, *rows = Path(path).read_text().splitlines()
    log_header, *polls = (Path(__file__).parents[1] / "logs/emulated-morning.jsonl").read_text().splitlines()
    for days in (36.5, 365):
        lines = (
            f"{utc(NOON + 300 * n).isoformat()},{row.partition(',')[2]}" for n, row in enumerate(itertools.cycle(rows))
        )
        (folder / "h.csv").write_text("\n".join([header, *itertools.islice(lines, int(288 * days))]))
        took = timeit.timeit(
            lambda: greenhouse("backtest", folder / "h.csv", "--out", "/dev/null", check=True), number=1
        )
        print(f"backtest of {days} days: {took:.1f} s")
    for days in (2, 20):
        lines = (
            json.dumps(json.loads(p) | {"time": utc(NOON + 60 * n).isoformat()})
            for n, p in enumerate(itertools.cycle(polls))
        )
        (folder / "log").write_text("\n".join([log_header, *itertools.islice(lines, 1440 * days)]))
        took = timeit.timeit(lambda: greenhouse("replay", folder / "log", check=True), number=1)
        print(f"replay of {days} days: {took:.1f} s")


def main(path):
    history = read_history(Path(path))
    inference(history)
    with tempfile.TemporaryDirectory() as name:
        (broker := Mosquitto(folder := Path(name))).start("allow_anonymous true", "set_tcp_nodelay true")
        try:
            decoding(folder)
            with ExitStack() as stack:
                latency(folder, broker, history, stack)
            with ExitStack() as stack:
                many_houses(folder, broker, stack)
        finally:
            broker.kill()
        lengths(folder, path)


if __name__ == "__main__":
    main(*sys.argv[1:])
