"""Why an output is where a decision has put it, in a grower's words."""

from greenhouse_edge.climate.kinds import KINDS, Output
from greenhouse_edge.messages import Decision, Rule

RULE_NAMES: dict[Rule, str] = {
    "storm": "storm protection",
    "heat": "the heat limit",
    "frost": "the frost limit",
    "override": "a setting made by hand",
    "fallback": "emergency control",
    "feedback": "thermostat control",
    "plan": "the plan",
}
PROTECTIONS: tuple[Rule, ...] = ("storm", "heat", "frost", "fallback")


def held_back(decision: Decision, output: Output) -> str | None:
    """Why an output does not do as it has been set by hand, if it does not."""
    rule = decision.rules.get(output, "override")
    if decision.shadow:
        return "nothing is switched in shadow mode"
    if decision.levels.get(output) == decision.overrides[output].level:
        return None
    if rule != "override":
        return f"{RULE_NAMES[rule]} comes first"
    return decision.interlocks.get(output)


def newly_held_back(decision: Decision, before: Decision | None) -> list[str]:
    """About the outputs that have been set by hand since the decision before."""
    earlier = before.overrides if before else {}
    fresh = [output for output, by_hand in decision.overrides.items() if by_hand != earlier.get(output)]
    reasons = {output: why for output in fresh if (why := held_back(decision, output))}
    return [f"{KINDS[output].label} must wait, because {why}" for output, why in reasons.items()]
