"""Boards that lose power, die, or are set up in ways of their own, while the controller runs."""

import json
from itertools import pairwise
from pathlib import Path

import pytest

from tests.devices.house import device, fans, table, wall, wall_of

MINUTE = 60
OLD_ESPHOME = (Path(__file__).parent / "released/esphome.yaml").read_text()
OLD_TASMOTA = """\
Topic board
Backlog SetOption65 1; PowerRetain 0; PowerOnState 0
Rule1 ON System#Init DO RuleTimer1 300 ENDON ON Event#lease DO RuleTimer1 300 ENDON ON Rules#Timer=1 DO Power1 ON ENDON
Rule1 1
"""


def gaps(starts):
    return [later - earlier for earlier, later in pairwise(sorted(starts))]


def begin(house, minutes=4, **levels):
    house.start()
    house.override(**levels)
    house.run(minutes * MINUTE)


@pytest.mark.parametrize(("seconds", "last_will"), [(0, False), (120, True), (900, False)])
def test_fans_start_in_turn_when_their_board_regains_power(house, dialect, seconds, last_will):
    house.configure(fans(dialect, 4))
    board = house.install(dialect)
    begin(house, extractors=1)
    board.power_off(last_will)
    house.run(seconds)
    board.power_on()
    house.run(MINUTE)
    assert len(board.running) == 4
    assert min(gaps(board.starts)) >= 10
    assert all(state.following for state in house.devices.values())


def test_fans_start_in_turn_after_the_controller_was_stopped_for_seven_minutes(house, dialect):
    house.configure(fans(dialect, 4))
    board = house.install(dialect)
    begin(house, extractors=1)
    house.stop()
    board.power_off()
    house.run(6 * MINUTE)
    board.power_on()
    house.run(MINUTE)
    house.start()
    house.run(MINUTE)
    assert (len(board.running), len(board.starts)) == (4, 8)
    assert min(gaps(board.starts)) >= 10


def test_a_storm_order_goes_out_as_soon_as_the_curtain_is_back(house, dialect):
    house.configure(wall(dialect))
    board = house.install(dialect)
    begin(house, side_curtain=0)
    board.disconnect()
    house.weather["wind"] = 22
    while house.devices["wall"].commanded != 1:
        house.run(5)
    house.run(30)
    board.connect()
    house.run(5)
    assert wall_of(board).open < 1
    house.run(190)
    assert (wall_of(board).open, house.devices["wall"].following) == (pytest.approx(0), True)


@pytest.mark.parametrize("pi_too", [False, True])
def test_a_storm_shuts_a_wall_that_lost_power_during_a_move(house, dialect, pi_too):
    house.configure(wall(dialect))
    board = house.install(dialect)
    begin(house, side_curtain=1)
    house.override(side_curtain=0.3)
    house.run(90)
    if pi_too:
        house.stop()
    board.power_off()
    house.weather["wind"] = 22
    house.run(2 * MINUTE)
    assert wall_of(board).open == pytest.approx(0.5, abs=0.05)
    board.power_on()
    if pi_too:
        house.start()
    house.run(6 * MINUTE)
    assert wall_of(board).open == pytest.approx(0)


def test_a_wall_is_run_to_its_end_stop_once_and_then_left_alone(house, dialect):
    house.configure(wall(dialect))
    board = house.install(dialect)
    begin(house, 15, side_curtain=1)
    if dialect == "shelly":
        assert [json.loads(text)["to_end_stop"] for topic, text in board.heard if topic.endswith("cover:0")] == [True]
        return
    assert sum(topic.endswith(("Backlog", "end_stop")) for topic, _ in board.heard) == 1
    assert sum(topic.endswith(("ShutterPosition1", "command")) for topic, _ in board.heard) == 1


def test_the_next_fan_takes_over_from_a_dead_one(house, dialect):
    house.configure(fans(dialect, 1, "north"), fans(dialect, 1, "south"))
    north, south = house.install(dialect, "north"), house.install(dialect, "south")
    north.power_off()
    begin(house, 3, extractors=0.5)
    assert len(south.running) == 1
    house.run(5 * MINUTE)
    assert (house.devices["north1"].following, house.devices["south1"].safe is not None) == (False, True)
    north.power_on()
    house.run(MINUTE)
    assert (house.devices["north1"].following, len(north.running + south.running)) == (True, 1)


def test_a_fan_that_would_not_start_is_tried_again(house):
    house.configure(fans("tasmota", 2))
    board = house.install("tasmota")
    board.stuck = {1}
    begin(house, 10, extractors=0.5)
    assert (board.running, house.devices["board1"].following) == ([2], False)
    board.stuck = set()
    house.run(30 * MINUTE)
    assert (len(board.running), house.devices["board1"].following) == (1, True)


def test_fans_whose_reports_are_all_lost_do_not_all_start(house):
    house.configure(fans("tasmota", 4))
    board = house.install("tasmota")
    board.publish = lambda *_, **__: None
    begin(house, 15, extractors=0.25)
    assert len(board.running) == 1


@pytest.mark.parametrize("is_alive", [True, False])
@pytest.mark.parametrize("setup", [None, OLD_ESPHOME], ids=["generated", "released"])
def test_a_retained_state_counts_only_if_the_node_is_alive(house, setup, is_alive):
    house.configure(table("fans", **device("esphome", "fan1", topic="house1-node")))
    node = house.install("esphome", "house1-node", setup)
    begin(house, extractors=1)
    house.stop()
    if not is_alive:
        node.power_off(last_will=False)
    house.start()
    house.run(MINUTE)
    assert house.devices["fan1"].following is is_alive
    assert house.published["actuators"].vent == (1 if is_alive else None)


def test_a_board_that_falls_silent_without_a_last_will_stops_following(house, dialect):
    house.configure(fans(dialect, 1))
    board = house.install(dialect)
    begin(house, extractors=1)
    board.power_off(last_will=False)
    house.run(2 * MINUTE)
    assert house.devices["board1"].following is False


def test_boards_with_the_released_setup_still_get_their_lease(house):
    house.configure(fans("tasmota", 1), table("fans", **device("esphome", "fan1", topic="house1-node")))
    boards = [house.install("tasmota", setup=OLD_TASMOTA), house.install("esphome", setup=OLD_ESPHOME)]
    begin(house, 12, extractors=0)
    assert [board.starts for board in boards] == [[], []]
    assert [(state.following, state.safe) for state in house.devices.values()] == [(True, None)] * 2
    house.stop()
    house.run(6 * MINUTE)
    assert all(board.running for board in boards)


@pytest.mark.parametrize("relays", [0, 1])
@pytest.mark.parametrize("option", ["SetOption4 0", "SetOption4 1"])
def test_a_dimmer_is_linear_and_heard_whatever_its_number(house, relays, option):
    house.configure(table("fans", name="roof", kind="variable", dialect="tasmota", topic="board"))
    board = house.install("tasmota", setup=house.setup_of("board") + option, relays=relays, dimmer=True)
    begin(house, 2, extractors=0.25)
    assert (board.duty, house.devices["roof"].reported) == (0.25, 0.25)


@pytest.mark.parametrize("full_topic", [None, "farm/%topic%/%prefix%/"])
def test_tasmota_answers_on_topics_of_its_own(house, full_topic):
    own = {"full_topic": full_topic} if full_topic else {}
    house.configure(table("fans", **device("tasmota", "east", 2), **own), wall("tasmota", **own))
    board = house.install("tasmota", setup=house.setup_of("board") + "SetOption4 1")
    begin(house, 5, extractors=1, side_curtain=1)
    assert (board.running, board.path("cmnd")) == ([2], "farm/board/cmnd/" if full_topic else "cmnd/board/")
    assert all(state.following and state.safe is not None for state in house.devices.values())


@pytest.mark.parametrize("setup", [None, OLD_ESPHOME.replace("name: fan1", "name: East Fan")], ids=["generated", "own"])
def test_an_esphome_entity_is_addressed_by_its_object_id(house, setup):
    house.configure(table("fans", name="east", dialect="esphome", topic="house1-node", entity="East Fan"))
    node = house.install("esphome", "house1-node", setup)
    begin(house, 1, extractors=1)
    assert ("house1-node/switch/east_fan/command", "ON") in node.heard
    assert house.devices["east"].following
