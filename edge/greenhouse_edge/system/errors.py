"""How faults reach people: once, with the cause and the cure."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger("greenhouse")


class UserError(Exception):
    """A mistake that the user can mend. The command line prints it without a traceback."""


class FaultLog:
    """Logs a lasting fault when it starts, changes or ends, and not on every retry."""

    def __init__(self, subject: str) -> None:
        self.subject = subject
        self.problem: str | None = None

    def report(self, problem: str | None) -> None:
        """Note the present problem, or None when all is well."""
        if problem == self.problem:
            return
        self.problem = problem
        if problem is None:
            log.info("%s: working again", self.subject)
        else:
            log.warning("%s: %s", self.subject, problem)


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(
            f"this command needs the `{extra}` extra ({error.name} is missing); "
            f'in a checkout of greenhouse-edge, run: pip install ".[{extra}]"'
        ) from error
