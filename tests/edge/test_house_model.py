"""The house model on measured houses, and in the running service."""

import numpy as np
import pytest

from greenhouse_edge.config import Config, load_config
from greenhouse_edge.history.imported import store_import
from greenhouse_edge.importing.reader import read_history
from greenhouse_edge.messages import Plan
from greenhouse_edge.planning.past import Apprentice
from greenhouse_edge.planning.prices import in_cents
from greenhouse_edge.services.run import forecast_service
from greenhouse_edge.system.clock import SteppedClock
from tests.parts import write_config
from tests.scenarios.living_house import devices
from tests.scenarios.story import FANS

BLEISWIJK = {"name": "house1", "timezone": "Europe/Amsterdam", "latitude": 52.03, "longitude": 4.53, "state_dir": "."}
GLASS = {"vents": devices("roof"), "curtains": devices("energy"), "heaters": devices("pipes")}


@pytest.mark.parametrize("lacking", [(), ("radiation",), ("t_out", "h_out", "wind", "radiation")])
def test_in_a_real_house_it_beats_persistence_and_accuses_nothing(data, lacking):
    history = read_history(data / "training/bleiswijk-lettuce-winter-2022-1.csv")[: 8 * 288]
    samples = [(time, {k: v for k, v in values.items() if k not in lacking}) for time, values in history.samples()]
    apprentice = Apprentice(Config.model_validate({"site": BLEISWIJK} | GLASS), samples)
    for _ in samples:
        apprentice.study(1)
        assert not (apprentice.model.trials.findings or apprentice.model.frozen_watch.frozen)
    after_six_hours = apprentice.model.record.report()[-1]
    assert after_six_hours.t_in_error < after_six_hours.t_in_persistence


def first_plan(path, clock):
    with forecast_service(load_config(path), clock) as service:
        while service.do_chores():
            pass
        service.poll()
        return service.latest.get(Plan)


def test_it_starts_from_imported_history_and_keeps_what_it_learned(tmp_path, inside, broker_port, history_csv):
    path, history = write_config(tmp_path, broker_port, FANS), read_history(history_csv)
    clock, state = SteppedClock(int(history.times[-1]) + 86400), tmp_path / "state"
    assert first_plan(path, clock).learned_hours == 0

    store_import(state, history)
    hours = first_plan(path, clock).learned_hours
    # The file does not say what the fans did, so only the hours that were too cool for them count.
    assert 24 < hours <= np.sum(history.column("t_in") <= 22) / 12 < 50

    (state / "imported.sqlite").unlink()
    clock.advance(600)
    assert first_plan(path, clock).learned_hours == hours


@pytest.mark.parametrize(
    "damage", [lambda text: text[:-100], lambda text: text.replace('"counts":[[', '"counts":[[1,')]
)
def test_a_damaged_state_is_set_aside_and_learned_again(tmp_path, inside, broker_port, history_csv, damage):
    path, history = write_config(tmp_path, broker_port, FANS), read_history(history_csv)
    clock, saved = SteppedClock(int(history.times[-1]) + 86400), tmp_path / "state/house.json"
    store_import(saved.parent, history)
    hours = first_plan(path, clock).learned_hours
    saved.write_text(damage(saved.read_text()))
    clock.advance(600)
    assert first_plan(path, clock).learned_hours == pytest.approx(hours, abs=0.2)
    assert len(list(saved.parent.glob("house*"))) == 2


def test_only_the_ratio_of_the_prices_counts():
    def cents(**prices):
        return in_cents(Config.model_validate({"site": BLEISWIJK, "prices": prices}).prices)

    assert cents(heat_kwh=9, power_kwh=37.5) == pytest.approx(cents()) == cents(power_kwh=1000)
    assert cents(heat_kwh=0.24, power_kwh=0.25) == pytest.approx((12, 12.5))
    assert 0 < cents(heat_kwh=0, power_kwh=0.25).heat_kwh < 2


def test_a_released_config_with_a_forecast_gain_still_loads(tmp_path, caplog):
    assert load_config(write_config(tmp_path, 1883, "[control]\nforecast_gain = 0.3")).control.plan
    assert "delete that line" in caplog.text
