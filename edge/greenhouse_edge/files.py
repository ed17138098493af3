"""Writing a file so that a failure or a power cut leaves the old one whole."""

import filecmp
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from greenhouse_edge.errors import UserError, log


@contextmanager
def replacing(path: Path, keep_old: bool = False) -> Iterator[BinaryIO]:
    """Yield a draft to write, which takes the place of `path` if all goes well. `keep_old` renames a different one."""
    try:
        if path.exists() and (not path.is_file() or path.parent in (Path("/dev"), Path("/dev/fd"))):
            with path.open("ab") as stream:  # a pipe, or a device such as /dev/stdout
                yield stream
            return
        target = path.resolve()
        draft = target.with_name(f".{target.name}.{os.getpid()}.draft")
        try:
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if keep_old and target.exists() and target.stat().st_size and not filecmp.cmp(draft, target, shallow=False):
                log.info("the earlier %s is kept as %s", path, set_aside(target, "old"))
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise  # click ends quietly
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from error


@contextmanager
def replacing_text(path: Path, encoding: str = "utf-8", keep_old: bool = False) -> Iterator[TextIO]:
    with replacing(path, keep_old) as draft:
        text = io.TextIOWrapper(draft, encoding, newline="")
        yield text
        text.detach()


def check_output(path: Path, *inputs: Path | None) -> None:
    """Refuse a hopeless or destructive destination before any long work."""
    if path.exists() and any(source and source.exists() and path.samefile(source) for source in inputs):
        raise UserError(f"{path} is also an input; give another name to --out")
    if not path.parent.is_dir():
        raise UserError(f"cannot write {path}: the folder {path.parent} does not exist")


def set_aside(path: Path, why: str = "damaged") -> Path:
    """Rename a file, and SQLite's companions of it, so that nothing is lost."""
    number = 1
    while (kept := path.with_name(f"{path.name}.{why}-{number}")).exists():
        number += 1
    for suffix in ("", "-wal", "-shm"):
        if (part := Path(f"{path}{suffix}")).exists():
            part.rename(f"{kept}{suffix}")
    return kept
