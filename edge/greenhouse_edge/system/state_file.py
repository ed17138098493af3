"""A small JSON file in `state_dir` that carries something over a restart. A failing disk costs only that memory."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from greenhouse_edge.system.errors import FaultLog, UserError, log
from greenhouse_edge.system.files import replacing_text, set_aside


class StateFile[State: BaseModel]:
    """Reads and writes one model. A damaged file is set aside, and counts as none."""

    def __init__(self, path: Path, kind: type[State]) -> None:
        self._path = path
        self._kind = kind
        self._fault_log = FaultLog(str(path))

    @property
    def is_failing(self) -> bool:
        return self._fault_log.problem is not None

    def read(self, context: object = None) -> State | None:
        """`context` goes to the model's validators."""
        try:
            return self._kind.model_validate_json(self._path.read_bytes(), context=context)
        except OSError:
            return None
        except ValidationError:
            self._keep_damaged()
            return None

    def write(self, state: State) -> None:
        try:
            with replacing_text(self._path) as file:
                file.write(state.model_dump_json())
            self._fault_log.report(None)
        except UserError as error:
            self._fault_log.report(f"{error}; running on without it")

    def _keep_damaged(self) -> None:
        try:
            log.warning("%s is damaged or from a newer release; it is kept as %s", self._path, set_aside(self._path))
        except OSError as error:
            self._fault_log.report(f"it is damaged, and cannot be set aside: {error.strerror}")
