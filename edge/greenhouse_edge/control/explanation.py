"""Why an output is where a decision has put it, in a grower's words."""

from greenhouse_edge.climate.kinds import KINDS, Output
from greenhouse_edge.messages import Decision, Rule

RULE_NAMES: dict[Rule, str] = {
    "storm": "storm protection",
    "heat": "the heat limit",
    "frost": "the frost limit",
    "override": "a setting made by hand",
    "fallback": "control without the inside sensor",
    "feedback": "thermostat control",
    "plan": "the plan",
}
PROTECTIONS: tuple[Rule, ...] = ("storm", "heat", "frost", "fallback")


def held_back(decision: Decision, output: Output) -> str | None:
    """Why an output does not do as it has been set by hand, if it does not."""
    rule = decision.rules.get(output, "override")
    if decision.shadow:
        return "nothing is switched in shadow mode"
    if rule != "override":
        return f"{RULE_NAMES[rule]} comes first"
    return decision.interlocks.get(output)


def overrides_held_back(decision: Decision) -> list[str]:
    return [
        f"{KINDS[output].label} must wait, because {why}"
        for output in decision.overrides
        if (why := held_back(decision, output))
    ]
