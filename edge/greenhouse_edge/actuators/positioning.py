"""When a curtain or a vent moves. Times are monotonic seconds."""

from greenhouse_edge.actuators.demand import Demand
from greenhouse_edge.actuators.motor import ENDS, Motor
from greenhouse_edge.climate.kinds import KINDS, NARROWEST
from greenhouse_edge.config.equipment import Moving

# A fine correction waits longer, or a vent that bites hard in cold weather would hunt around its right opening.
FINE_MOVE = 0.08
FINE_MOVE_RESTS = 3


def move(device: Moving, motor: Motor, demand: Demand, now: float) -> bool:
    """A move is never cut short. Returns True if the motor is now to run to its end stop.

    It does so when the move is urgent or starts from a doubtful position, since only the end stop is certain.
    """
    if now < motor.since:
        return False
    target = round(demand.level, 2)
    must_be_sure = demand.urgent or motor.position_in_doubt
    if not _is_time_to_move(device, motor, target, demand, now):
        needs_checking = must_be_sure and motor.decided and motor.level in ENDS and not motor.at_end_stop
        if needs_checking:
            _run_to_end_stop(device, motor, now)  # it should be there already, so it needs no rest afterwards
        return needs_checking
    if must_be_sure and target in ENDS:
        _set_off(device, motor, target, 1, now)
        _run_to_end_stop(device, motor, now)
        return True
    if now >= motor.running_until:  # before that, its controller has a false position to start from
        _set_off(device, motor, target, abs(target - motor.level) if motor.decided else 1, now)
        motor.at_end_stop = False
    return False


def _is_time_to_move(device: Moving, motor: Motor, target: float, demand: Demand, now: float) -> bool:
    kind = KINDS[device.output]
    working_now = kind.working(motor.level) if motor.decided else 0
    if kind.working(target) > working_now and not demand.may_start:
        return False
    if not motor.decided:
        return True
    distance = round(abs(target - motor.level), 2)
    # In cold weather the narrowest opening is all that is allowed, so it must not be lost in the dead band.
    opens_a_shut_house = kind.effect == "opens" and not working_now and kind.working(target) >= NARROWEST
    must_be_exact = demand.urgent or target in ENDS or opens_a_shut_house
    is_worth_it = distance >= device.dead_band or (distance > 0 and must_be_exact)
    shuts_the_house = kind.effect in ("opens", "admits") and target == kind.rest  # that must not wait while it chills
    has_rested = now >= motor.since + device.rest_seconds * (FINE_MOVE_RESTS if distance < FINE_MOVE else 1)
    return is_worth_it and (demand.urgent or shuts_the_house or has_rested)


def _set_off(device: Moving, motor: Motor, target: float, allowed_distance: float, now: float) -> None:
    """The motor gets the time for `allowed_distance`, which is its whole travel if its position is not certain."""
    motor.origin = motor.level if motor.decided else KINDS[device.output].rest
    motor.moved_at = now
    motor.arrives_at = now + abs(target - motor.origin) * device.travel_seconds
    motor.level = target
    motor.since = now + allowed_distance * device.travel_seconds


def _run_to_end_stop(device: Moving, motor: Motor, now: float) -> None:
    motor.position_in_doubt = False
    motor.at_end_stop = True
    motor.running_until = now + device.travel_seconds
