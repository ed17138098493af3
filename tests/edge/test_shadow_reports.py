"""In shadow mode, a board may be online before it is wired, while the old controls run the equipment."""

from greenhouse_edge.actuators.stand_in import StandIn
from greenhouse_edge.config import Config
from greenhouse_edge.messages import Reading
from greenhouse_edge.planning.equipment import EquipmentLog
from greenhouse_edge.services.control_core import Core
from greenhouse_edge.system.clock import SteppedClock, utc
from tests.parts import NOON


def test_a_report_teaches_nothing_and_stays_out_of_the_history_until_it_has_changed():
    config = Config.model_validate(
        {
            "site": {"name": "house1", "timezone": "UTC", "state_dir": "."},
            "control": {"shadow": True},
            "heaters": [{"name": "burner", "dialect": "tasmota", "topic": "board"}],
        }
    )
    clock, relay = SteppedClock(NOON), StandIn("switch")
    core, equipment = Core(config, clock, {"burner": relay}), EquipmentLog(config)

    def heating_after_a_minute_at(level):
        """For the history, and for the house model."""
        relay.command(level)
        core.take(Reading(time=utc(clock.now()), t_in=12, h_in=70))
        actuators = core.step(connected=True).actuators
        assert actuators.devices["burner"].reported == level
        equipment.hear(actuators)
        clock.advance(60)
        return actuators.heating, equipment.work_until(clock.now(), actuators.values).levels.get("heating")

    assert [heating_after_a_minute_at(0) for _ in range(3)] == [(None, None)] * 3
    assert [heating_after_a_minute_at(level) for level in (1, 0)] == [(1, 1), (0, 0)]
