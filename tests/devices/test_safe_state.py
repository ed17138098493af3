"""What boards with the generated set-up do when the controller is gone."""

import json
from itertools import pairwise

import pytest

from greenhouse_bridge.actuators import SafeState
from tests.devices.house import device, fans, table, wall, wall_of
from tests.devices.shelly import Pair
from tests.parts import Subscriber, eventually

MINUTE, HOUR = 60, 3600
FROST = {"extractors": SafeState(0, 0, 0), "side_curtain": SafeState(1, 0, 1)}
HEAT = {"extractors": SafeState(1, 2 * HOUR, 0), "side_curtain": SafeState(0, 2 * HOUR, 1)}
LOUVRES = "[control]\nlouvres = true"  # so that the wall does not move as the fans' inlet


def are_staggered(starts):
    """By 10 s, give or take the 0.2 s that Tasmota waits after each command."""
    return all(later - earlier >= 8 for earlier, later in pairwise(sorted(starts)))


@pytest.fixture
def board(house, dialect):
    """A Shelly has either switches or motors, so there it is two."""
    if dialect == "shelly":
        house.configure(fans(dialect, 4), wall(dialect, topic="motor"))
        return Pair(house.install(dialect), house.install(dialect, "motor"))
    house.configure(fans(dialect, 4), wall(dialect))
    return house.install(dialect)


def control_for_a_while(house, safe, **levels):
    house.safe = safe
    house.start()
    house.override(**levels)
    house.run(4 * MINUTE)


def test_a_dead_pi_in_a_frost_stops_the_fans_and_shuts_the_wall(house, board):
    control_for_a_while(house, FROST, extractors=0.25, side_curtain=0.5)
    assert len(board.running) == 1
    assert {name: state.safe for name, state in house.devices.items() if state.safe != 0} == {"wall": 1}
    house.stop()
    house.run(4 * MINUTE)
    assert len(board.running) == 1
    house.run(HOUR)
    assert (board.running, len(board.starts), wall_of(board).open) == ([], 1, pytest.approx(0))


def test_a_dead_pi_in_the_heat_cools_until_the_evening(house, board):
    control_for_a_while(house, HEAT, extractors=0, side_curtain=1)
    assert [state.safe for state in house.devices.values()] == [1, 1, 1, 1, 0]
    house.stop()
    house.run(10 * MINUTE)
    assert (len(board.running), wall_of(board).open) == (4, pytest.approx(1))
    assert are_staggered(board.starts)
    house.run(100 * MINUTE)
    assert len(board.running) == 4
    house.run(20 * MINUTE)
    assert (board.running, wall_of(board).open) == ([], pytest.approx(0))


def test_a_board_that_restarts_without_the_pi_carries_on_where_it_was(house, board):
    control_for_a_while(house, HEAT, extractors=1, side_curtain=0)
    house.stop()
    house.run(70 * MINUTE)
    board.power_off()
    board.power_on()
    house.run(6 * MINUTE)
    assert len(board.running) == 4
    assert are_staggered(board.starts)
    house.run(65 * MINUTE)
    assert board.running == []
    board.power_off()
    board.power_on()
    house.run(HOUR)
    assert (len(board.starts), wall_of(board).open) == (8, pytest.approx(0))


def test_starts_are_staggered_across_boards_and_dialects(house):
    house.configure(fans("tasmota", 2, "north"), fans("esphome", 2, "middle"), fans("tasmota", 4, "south"))
    boards = [house.install("tasmota", "north"), house.install("esphome", "middle"), house.install("tasmota", "south")]
    control_for_a_while(house, {"extractors": SafeState(0.75, HOUR, 1)}, extractors=0)
    house.stop()
    house.run(10 * MINUTE)
    assert [len(board.running) for board in boards] == [2, 2, 2]
    house.run(HOUR)
    starts = [start for board in boards for start in board.starts]
    assert len(starts) == 8
    assert are_staggered(starts)


def test_a_pi_that_comes_back_takes_over_between_two_starts(house, board):
    control_for_a_while(house, HEAT, extractors=0, side_curtain=1)
    house.stop()
    while not board.starts:
        house.run(5)
    house.start()
    house.run(20 * MINUTE)
    assert (len(board.starts), board.running, wall_of(board).open) == (1, [], pytest.approx(0))


def test_a_board_that_never_had_a_lease_does_nothing_in_shadow_mode(house, dialect):
    house.configure("[control]\nshadow = true", fans(dialect, 2), wall(dialect, topic="motor"))
    board, motor = house.install(dialect), house.install(dialect, "motor")
    wall_of(motor).open = 0.4
    house.weather["t_in"] = 40
    house.start()
    house.run(10 * MINUTE)
    assert [(state.commanded, state.safe) for state in house.devices.values()][:2] == [(1, None)] * 2
    assert (board.heard + motor.heard, board.starts, wall_of(motor).open) == ([], [], 0.4)


def test_an_output_without_a_demand_gets_neither_command_nor_lease(house, dialect):
    house.configure(fans(dialect, 2, "fans"), wall(dialect))
    fan_board, wall_board = house.install(dialect, "fans"), house.install(dialect)
    house.withheld = {"extractors"}
    control_for_a_while(house, HEAT, side_curtain=1)
    assert (fan_board.heard, wall_of(wall_board).open) == ([], pytest.approx(0))


@pytest.mark.parametrize(("level", "speed"), [(0.6, 0.6), (0.1, 0.25), (0, 0)])
@pytest.mark.parametrize("dialect", ["tasmota", "esphome"])
def test_a_variable_fan_goes_to_its_safe_speed(house, dialect, level, speed):
    house.configure(table("fans", kind="variable", **device(dialect, "roof")))
    board = house.install(dialect, **({"relays": 0, "dimmer": True} if dialect == "tasmota" else {}))
    control_for_a_while(house, {"extractors": SafeState(level, HOUR, 0)}, extractors=0.9)
    house.stop()
    house.run(6 * MINUTE)
    duty = board.duty if dialect == "tasmota" else board.named["roof"].speed / 100 * board.named["roof"].on
    assert duty == house.devices["roof"].safe == speed


def test_the_safe_state_reaches_the_end_stop_after_a_power_cut_during_a_move(house, board):
    control_for_a_while(house, FROST, side_curtain=1)
    house.override(side_curtain=0.3)
    house.run(MINUTE)
    house.stop()
    board.power_off()
    board.power_on()
    assert wall_of(board).open > 0.25
    house.run(10 * MINUTE)
    assert wall_of(board).open == pytest.approx(0)


def test_a_wavering_safe_state_and_speed_spare_the_flash_memory(house):
    house.configure(
        table("fans", kind="variable", **device("tasmota", "roof", topic="dimmer")), wall("tasmota"), LOUVRES
    )
    dimmer, shutter = house.install("tasmota", "dimmer", relays=0, dimmer=True), house.install("tasmota")
    control_for_a_while(house, {}, side_curtain=1)
    before = shutter.flash_writes
    for minute in range(60):
        waver = 0.04 * (-1) ** minute
        house.safe["side_curtain"] = SafeState(0.5 + waver, 5 * HOUR - minute * MINUTE, 1)
        house.override(extractors=0.5 + waver)
        house.run(MINUTE)
    assert shutter.flash_writes - before <= 5
    assert dimmer.flash_writes <= 13


def test_a_plain_device_can_be_sent_its_safe_state(house):
    keys = {"dialect": "plain", "topic": "plc/set", "safe_topic": "plc/safe", "full_scale": 100}
    house.configure(table("fans", name="roof", kind="variable", **keys))
    with Subscriber(house.port, "plc/safe") as plc:
        control_for_a_while(house, {"extractors": SafeState(0.6, 2 * HOUR, 0)}, extractors=0)
        lease = json.loads(eventually(lambda: plc.texts("/plc/safe"))[-1])
    assert lease == {"schema_version": 1, "level": 60, "seconds": 7200, "afterwards": 0, "start_delay": 0}
    assert house.devices["roof"].safe == 0.6


@pytest.mark.parametrize("away", ["the controller", "the network"])
def test_a_wall_that_is_on_its_way_to_its_safe_end_still_ends_where_it_is_told(house, dialect, away):
    house.configure(wall(dialect))
    board = house.install(dialect)
    house.safe = {"side_curtain": SafeState(1, 7200, 1)}
    house.start()
    house.override(side_curtain=1)
    house.run(360)
    house.override(side_curtain=0.7)
    house.run(600)
    house.stop() if away == "the controller" else board.disconnect()
    house.run(320)
    house.start() if away == "the controller" else board.connect()
    house.override(side_curtain=0.3)
    house.run(900)
    assert wall_of(board).open == pytest.approx(0.7, abs=0.05)
