"""One order of precedence: hard limits, a manual override, the fallback for a lost sensor, feedback, the plan.

Each rule proposes levels for some of the outputs, and for each output the first proposal wins. While the plan is
followed, feedback proposes only for the outputs that it leaves out.
"""

from collections.abc import Iterable
from typing import NamedTuple

from greenhouse_edge.climate.kinds import Levels, Output
from greenhouse_edge.climate.numbers import MINUTE, clamp
from greenhouse_edge.messages import RULES, Rule

IMMEDIATE: tuple[Rule, ...] = ("storm", "heat", "frost", "override")
FEEDBACK: tuple[Rule, ...] = ("feedback", "plan")
TRANSFER_PER_SECOND = 0.2 / MINUTE


class Proposal(NamedTuple):
    rule: Rule
    levels: Levels
    reason: str


def rank(rule: Rule) -> int:
    """The lower wins."""
    return RULES.index(rule)


def winners(proposals: Iterable[Proposal]) -> dict[Output, Proposal]:
    last_first = sorted(proposals, key=lambda proposal: rank(proposal.rule), reverse=True)
    return {output: proposal for proposal in last_first for output in proposal.levels}


class Transfer:
    """Lets feedback or the plan take one output over without a bump. Every other rule acts at once."""

    def __init__(self) -> None:
        self._level: float | None = None
        self._offset = 0.0
        self._rule: Rule | None = None

    def follow(self, rule: Rule, level: float, seconds: float) -> float:
        if rule not in FEEDBACK or self._level is None:
            self._offset = 0.0
        elif rule != self._rule:
            self._offset = self._level - level
        else:
            step = TRANSFER_PER_SECOND * seconds
            self._offset -= clamp(self._offset, -step, step)
        self._rule = rule
        self._level = clamp(level + self._offset)
        return self._level
