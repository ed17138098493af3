import numpy as np
import pytest
from scipy.integrate import solve_ivp

from greenhouse_edge import config
from greenhouse_edge.climate.air import saturation_g_m3, water_g_m3
from greenhouse_edge.forecast.inputs import column, input_grid
from greenhouse_edge.house import balance
from greenhouse_edge.house.balance import HouseState
from greenhouse_edge.house.envelope import HouseInputs, envelope, outer_convection
from greenhouse_edge.house.nameplates import building
from greenhouse_edge.importing.reader import read_history
from greenhouse_training.physics import open_loop, paper_balance
from greenhouse_training.physics import paper_equations as equations
from greenhouse_training.physics.calibration import HOUSE_BOUNDS, calibrate, pieces
from greenhouse_training.physics.draws import Draws
from greenhouse_training.physics.hybrid import other_weathers, uncovered
from greenhouse_training.physics.paper_balance import PaperState
from greenhouse_training.physics.synthetic import random_houses

PAPER, HOUSE = equations.paper_form(config.House()), building(config.House())
NOON = HouseInputs(t_out=20.0, h_out=50.0, wind=2.0, radiation=600.0)
NIGHT = NOON._replace(t_out=0.0, h_out=80.0, radiation=0.0)
START = balance.start(*np.array([30.0, 80.0, 30.0]))
DRIVES = {
    "shut in the sun": NOON,
    "pad and fans": NOON._replace(extractors=1, pad=1, curtain=0.5),
    "vents and fog": NOON._replace(roof=0.5, side_curtain=0.3, fog=1),
    "heated under a screen": NIGHT._replace(heating=1, screen=1),
}


@pytest.fixture(scope="module")
def grid(history_csv):
    history = read_history(history_csv)
    return input_grid(history, history.times[0], len(history))


def after(house, drive, seconds=3600, step_seconds=60):
    state = START
    for _ in range(seconds // step_seconds):
        state = balance.step(house, state, drive, step_seconds)
    return state


@pytest.mark.parametrize(
    ("value", "worked"),
    [
        (equations.solar_gain(PAPER, 600), 432_000),  # 0.45 × 0.8 × 2000 × 600
        (equations.solar_gain(PAPER._replace(radiation_inside=True), 600), 540_000),
        (equations.cover_conductance(PAPER, 2.5) * 10, 72_500),
        (equations.cover_u_value(PAPER, 5, 4), 2.21923),  # 1 / (0.2 + 0.000606 + 0.25)
        (outer_convection(2), 5.2),
        (equations.inner_convection(PAPER, 12, 20, 14.5), 3.092),  # 1.52 × 2 + 5.2 × 0.01
        (equations.infiltration_conductance(equations.air_flow(PAPER, 1.8)) * 10, 60_300),  # 1206 × 5 m³/s × 10
        (equations.long_wave_conductance(PAPER, 5) * 20, 40_000),
        (equations.sky_temperature(27), 13.8276),  # 0.0552 × 5196.15 − 273
        (equations.wind_flow(PAPER._replace(leakage=1), 2), 5800),
    ],
)
def test_each_equation_against_a_worked_value(value, worked):
    assert value == pytest.approx(worked, rel=1e-5)


def test_the_papers_form_against_the_printed_equations_in_scipy():
    def printed(_, y):
        t_in, h_in = y
        flow, h_o = 2 * 10000 / 3600, 2.8 + 1.2 * 2
        h_i = 1.52 * abs(t_in - 20) ** (1 / 3) + 5.2 * (flow / (2900 * 50)) ** 0.5
        losses = (2900 / (1 / h_o + 0.0002 / 0.33 + 1 / h_i) + 1206 * flow) * (t_in - 20)
        long_wave = h_o * 2000 * 0.2 * (t_in - (0.0552 * 293**1.5 - 273))
        return (432_000 - losses - long_wave) / (1206 * 10000), 0.0005 * 2 * 2900 * (50 - h_in) / 10000

    for seconds in (300, 3600):
        exact = solve_ivp(printed, (0, seconds), [30, 80], "Radau", rtol=1e-8).y[:, -1]
        state = PaperState(30.0, 80.0)
        for _ in range(seconds // 150):
            state = paper_balance.step(PAPER, state, NOON, 150)
        assert state == pytest.approx(exact, abs=0.1)


def test_a_stiff_house_of_the_papers_settles_without_overshoot():
    house, state, path = PAPER._replace(air_changes_per_hour=60, leakage=1), PaperState(30.0, 80.0), []
    for _ in range(6):
        state = paper_balance.step(house, state, NOON, 300)
        path.append(state.t_in)
    assert 20 < min(path) <= max(path) < 23
    assert state.h_in == pytest.approx(50)


def slopes(_, values, house, drive):
    """The balances as plain differential equations."""
    now = HouseState(*values)
    outside = envelope(house, drive, now.t_in)
    sun = outside.sun
    deficit = saturation_g_m3(now.t_crop) - now.water
    stomata = house.dark_crop_m_s + house.lit_crop_m_s * sun / (sun + house.stomata_w_m2)
    fog = house.fog_g_m2_s * drive.fog / saturation_g_m3(now.t_in)
    evaporation = (stomata + fog) * deficit / (1 + abs(deficit) / house.stomata_g_m3)
    beyond_dew = now.water - saturation_g_m3(outside.t_cover)
    dew = outside.dew_flow * beyond_dew * np.clip(10 * beyond_dew, 0, 1)
    saturated_out, water_out = saturation_g_m3(drive.t_out), water_g_m3(drive.t_out, drive.h_out)
    to_wet_bulb = (saturated_out - water_out) / (1 + 0.06 * 2450 / 1206 * saturated_out)
    pad = house.extractors_m_s * drive.extractors * house.pad_efficiency * now.pad * to_wet_bulb

    heaters = house.heating_w_m2 * now.heating
    from_crop = house.crop_w_m2_k * (now.t_crop - now.t_in)
    from_surfaces = house.surfaces_w_m2_k * (now.t_surfaces - now.t_in)
    from_floor = house.floor_w_m2_k * (now.t_floor - now.t_in)
    air = outside.air_heat - outside.air_conductance * now.t_in + house.sun_to_air * sun - 2450 * pad
    crop = outside.crop_heat - outside.crop_conductance * now.t_crop + house.sun_to_crop * sun - 2450 * evaporation
    floor = house.sun_to_floor * sun + house.ground_w_m2_k * (house.ground_celsius - now.t_floor)
    return HouseState(
        t_in=(air + heaters * (1 - house.heating_radiates) + from_crop + from_surfaces + from_floor) / house.air_j_m2_k,
        water=(outside.water_flow * (water_out - now.water) + evaporation + pad - dew) / house.height_m,
        t_crop=(crop + heaters * house.heating_radiates - from_crop) / house.crop_j_m2_k,
        t_surfaces=-from_surfaces / house.surfaces_j_m2_k,
        t_floor=(floor - from_floor) / house.floor_j_m2_k,
        heating=(drive.heating - now.heating) / (60 * house.heating_minutes),
        pad=(drive.pad - now.pad) / (60 * house.pad_wetting_minutes),
    )


@pytest.mark.parametrize("drive", DRIVES.values(), ids=DRIVES)
@pytest.mark.parametrize(("step_seconds", "tolerance"), [(1, 0.01), (150, 0.5)])
def test_the_house_model_against_scipy(drive, step_seconds, tolerance):
    exact = solve_ivp(slopes, (0, 1800), START, "Radau", args=(HOUSE, drive), rtol=1e-8).y[:, -1]
    assert np.array(after(HOUSE, drive, 1800, step_seconds)) == pytest.approx(exact, abs=tolerance)


@pytest.mark.parametrize("drive", DRIVES.values(), ids=DRIVES)
def test_steps_of_an_hour_settle_where_short_ones_do_in_any_house(drive):
    houses = random_houses(Draws(np.random.default_rng(0), 200))
    short, long = after(houses, drive, 2 * 86400, 120), after(houses, drive, 2 * 86400, 3600)
    assert long.t_in == pytest.approx(short.t_in, abs=0.3, rel=0.01)
    assert balance.humidity(long) == pytest.approx(balance.humidity(short), abs=2)


@pytest.mark.parametrize(
    ("before", "output", "warmer", "wetter"),
    [
        (NOON, "extractors", -1, -1),
        (NOON, "roof", -1, -1),
        (NOON, "side_curtain", -1, -1),
        (NOON, "inlet", -1, -1),
        (NOON, "curtain", -1, -1),
        (NOON._replace(extractors=1), "pad", -1, 1),
        (NOON._replace(roof=1), "fog", -1, 1),
        (NIGHT, "heating", 1, 1),
        (NIGHT, "screen", 1, 1),
        (NIGHT, "curtain", 1, 1),
    ],
)
def test_each_output_pushes_the_right_way(before, output, warmer, wetter):
    without, with_it = after(HOUSE, before), after(HOUSE, before._replace(**{output: 1}))
    assert warmer * (with_it.t_in - without.t_in) > 0.1
    assert wetter * (with_it.water - without.water) > 0.02


@pytest.mark.parametrize(
    ("drive", "term", "store", "sign"),
    [
        (NOON, "lit_crop_m_s", "t_in", -1),
        (NOON, "lit_crop_m_s", "water", 1),
        (NOON, "sun_to_air", "t_in", 1),
        (NOON, "sun_to_crop", "t_crop", 1),
        (NOON, "sun_to_floor", "t_floor", 1),
        (NOON._replace(roof=1), "roof_for_wind", "t_in", -1),
        (NIGHT, "dark_crop_m_s", "water", 1),
        (NIGHT, "condensation_m_s", "water", -1),
        (NIGHT, "convection_w_m2_k", "t_in", -1),
        (NIGHT, "radiation_w_m2_k", "t_crop", -1),
        (NIGHT, "sky_w_m2_k", "t_crop", -1),
        (NIGHT, "leak_m_s", "t_in", -1),
        (NIGHT, "leak_for_wind", "t_in", -1),
        (NIGHT, "surfaces_w_m2_k", "t_in", 1),
        (NIGHT, "floor_w_m2_k", "t_in", 1),
        (NIGHT, "ground_w_m2_k", "t_floor", -1),
    ],
)
def test_each_term_pushes_the_right_way(drive, term, store, sign):
    without, with_it = after(HOUSE._replace(**{term: 0}), drive), after(HOUSE, drive)
    assert sign * (getattr(with_it, store) - getattr(without, store)) > 0.05


@pytest.mark.parametrize("step_seconds", [60, 3600])
def test_a_sealed_empty_house_keeps_its_water_as_it_warms(step_seconds):
    sealed = HOUSE._replace(leak_m_s=0, leak_for_wind=0, condensation_m_s=0, dark_crop_m_s=0, lit_crop_m_s=0)
    state = after(sealed, NOON, 3600, step_seconds)
    assert state.t_in > 35
    assert state.water == pytest.approx(water_g_m3(30, 80), abs=0.01)
    sprayed = after(sealed._replace(other_water_g_m2_s=0.01), NOON, 3600, step_seconds)
    assert (sprayed.water - state.water) * HOUSE.height_m == pytest.approx(36, rel=1e-3)


def test_many_houses_at_once_equal_each_alone():
    together = after(HOUSE._replace(sun_to_air=np.array([0.1, 0.3])), NOON).t_in
    assert together == pytest.approx([after(HOUSE._replace(sun_to_air=share), NOON).t_in for share in (0.1, 0.3)])


@pytest.mark.parametrize(("name", "sign"), [("vent", -1), ("curtain", -1), ("heating", 1)])
def test_a_historys_equipment_reaches_the_house(grid, name, sign):
    idle = open_loop.filled(grid[:288])
    working = idle.copy()
    working[:, column(name)] = 1
    highest_idle, highest = (open_loop.run(HOUSE, values, idle[0, 0])[:, 0].max() for values in (idle, working))
    assert sign * (highest - highest_idle) > 1


def test_calibration_finds_a_known_house(grid):
    truth = PAPER._replace(absorptance=0.25, air_changes_per_hour=9.0, leakage=0.002)
    made = open_loop.filled(grid)
    made[:, :2] = open_loop.run(truth, made, made[0, 0])
    made[100:140] = np.nan
    found = calibrate(PAPER, pieces(made))
    assert pieces(made).rmse(found).max() < 0.1 < 3 < pieces(made).rmse(PAPER).max()
    assert found.leakage == pytest.approx(0.002, rel=0.05)


def test_the_house_model_fits_a_real_house_better_and_within_bounds(data):
    history = read_history(data / "training/bleiswijk-lettuce-summer-2022.csv")
    measured = pieces(input_grid(history, history.times[0], 2000))
    paper, house = calibrate(PAPER, measured), calibrate(HOUSE, measured)
    assert (measured.rmse(house) < measured.rmse(paper)).all()
    assert all(low <= getattr(house, name) <= high for name, (low, high, _) in HOUSE_BOUNDS.items())


def test_synthetic_points_stay_only_where_nothing_was_measured():
    measured = np.array([[0, 0, 5, np.nan], [10, 10, 5, np.nan]])
    points = np.array(
        [[1, 1, 5, np.nan], [9, 9, 5, np.nan], [1, 9, 5, np.nan], [11, 10, 5, np.nan], [-1, 0, 5, np.nan]]
    )
    assert uncovered(points, measured).tolist() == [False, False, True, True, True]


def test_other_weathers_leave_the_measured_range_and_invent_no_sensor(grid):
    made = other_weathers(HOUSE, grid, 12, np.random.default_rng(0))
    assert made[:, 0].min() < grid[:, 0].min() - 2 < grid[:, 0].max() + 2 < made[:, 0].max()
    assert np.isnan(made[:, 6:]).all()
