from contextlib import closing

import numpy as np
import psychrolib
import pytest
import torch

from greenhouse_edge.config import load_config
from greenhouse_edge.forecast import promotion
from greenhouse_edge.forecast.evaluation import evaluate
from greenhouse_edge.forecast.forecaster import Forecaster
from greenhouse_edge.forecast.installed import Installed
from greenhouse_edge.forecast.learning.rounding import Rounding
from greenhouse_edge.forecast.model import SHIPPED_MODEL, Model
from greenhouse_edge.forecast.pipeline import Pipeline
from greenhouse_edge.forecast.prediction import uninformed
from greenhouse_edge.history.store import Store
from greenhouse_edge.importing.reader import read_history
from greenhouse_edge.messages import Reading
from greenhouse_edge.system.clock import utc
from greenhouse_edge.system.errors import UserError
from greenhouse_training.learning.export import export, load_network
from tests.parts import NOON, write_config

DAY = 86400


@pytest.fixture(scope="module")
def samples(history_csv):
    return list(read_history(history_csv).samples())


@pytest.fixture(scope="module")
def backwards(tmp_path_factory):
    """A model that predicts the opposite of the shipped one, three times over."""
    network, path = load_network(SHIPPED_MODEL), tmp_path_factory.mktemp("model") / "backwards.onnx"
    with torch.no_grad():
        network.out.weight[:24] *= -3
        network.out.bias[:24] *= -3
    export(network, path, {})
    return path


def odd_house(days):
    """Humidity follows the wind of 15 minutes before, as in no real house; on day 7, the other way."""
    rng = np.random.default_rng(0)
    wind = rng.uniform(1, 5, 288 * days + 3)
    for step in range(288 * days):
        humidity = 70 + (3 if step < 288 * 6 else -3) * (wind[step] - 3) + rng.normal(0, 0.3)
        yield (
            NOON + 300 * step,
            {"t_in": round(20 + np.sin(step / 45), 2), "h_in": round(humidity, 1), "wind": wind[step + 3]},
        )


def test_it_learns_a_site_and_then_its_change_of_regime(model):
    found = evaluate(Forecaster(model), odd_house(16))

    def error(day):
        part = found.between(NOON + (day - 1) * DAY, NOON + day * DAY)
        return np.nanmean(abs(part.forecasts[:, 1, 1, 0] - part.truth[:, 1, 1]))

    assert error(6) < 0.5 * error(1)
    assert error(16) < 0.6 * error(7)
    assert 0.87 < found.between(NOON + 10 * DAY).coverage() < 0.93


def test_a_bad_model_fades_to_persistence_and_says_so(backwards, samples):
    forecaster = Forecaster(Model(backwards))
    prediction = [forecaster.observe(*sample) for sample in samples[:48]][-1]
    assert (prediction.quality, prediction.trust) == ("faded", [0, 0])
    assert {row[0] for row in prediction.rows} == {samples[47][1]["t_in"]}


def test_inputs_may_vanish_and_return(model, samples):
    def flaky():
        for number, (time, values) in enumerate(samples):
            yield time, {name: values[name] for name in list(values)[: (6, 2, 4, 3)[number // 50 % 4]]}

    found = evaluate(Forecaster(model), flaky())
    assert len(found) == len(samples) - 9
    assert found.error() < 0.8


def test_a_stuck_sensor_leaves_everything_finite(model):
    found = evaluate(Forecaster(model), ((NOON + 300 * step, {"t_in": 20, "h_in": 100}) for step in range(900)))
    assert np.abs(found.forecasts[-1] - found.now[-1, ..., None]).max() < 0.1


def test_bridged_steps_are_not_scored(model, samples):
    forecaster = Forecaster(model)
    evaluate(forecaster, samples[:200:2])
    assert [horizon.minutes for horizon in forecaster.learner.score.message(NOON).horizons] == [10, 20, 30, 40, 50, 60]


def test_forecasts_go_on_while_it_relearns_and_end_up_as_if_unbroken(model, samples):
    pipeline, unbroken = Pipeline(model, None, samples[280:300], samples[:300]), Forecaster(model)
    expected = [unbroken.observe(*sample) for sample in samples[:306]][300:]
    same = []
    for (time, values), prediction in zip(samples[300:], expected, strict=False):
        forecast = pipeline.forecast(Reading(time=utc(time), **values))
        assert forecast.quality == "ok"
        same.append(forecast == prediction.message(model.name))
        pipeline.relearn(100)
    assert same == [False] * 4 + [True] * 2


@pytest.mark.parametrize(("degree", "percent"), [(0.1, 1), (0.1 / 1.8, 0.1)])
def test_the_sensors_steps_are_found(degree, percent):
    rounding = Rounding()
    for ladder in np.random.default_rng(0).integers(-9, 9, (400, 2)).cumsum(axis=0):
        rounding.measure((ladder * [degree, percent]).round(2))
    assert rounding.steps.tolist() == [degree, percent]


def test_vpd_and_dew_point_agree_with_psychrolib():
    psychrolib.SetUnitSystem(psychrolib.SI)
    horizon = uninformed(NOON, {"t_in": 28, "h_in": 65}).message("m").horizons[0]
    assert horizon.dew_point == pytest.approx(psychrolib.GetTDewPointFromRelHum(28, 0.65), abs=0.05)
    assert horizon.vpd == pytest.approx(psychrolib.GetSatVapPres(28) * 0.35 / 1000, rel=0.005)


def test_only_a_model_that_wins_on_unseen_history_is_installed(tmp_path, samples, backwards, model):
    site = load_config(write_config(tmp_path, 1)).site
    with pytest.raises(UserError, match="gives 0 forecasts"):
        promotion.install(site, backwards, force=False)
    site.state_dir.mkdir()
    with closing(Store(site.state_dir)) as store:
        for sample in samples[:300]:
            store.add(*sample)
    export(load_network(SHIPPED_MODEL), tmp_path / "seen.onnx", {"last_time": samples[290][0]})
    for path, message in ((backwards, "is worse"), (tmp_path / "seen.onnx", "gives 10 forecasts")):
        with pytest.raises(UserError, match=message):
            promotion.install(site, path, force=False)
    assert Installed(site.state_dir).names() == ("shipped", None)
    promotion.install(site, backwards, force=True)
    promotion.install(site, SHIPPED_MODEL, force=False)
    assert Installed(site.state_dir).names() == (model.name, Model(backwards).name)
