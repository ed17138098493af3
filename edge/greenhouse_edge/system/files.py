"""Writing a file so that a failure, a kill or a power cut leaves the old one whole, and nothing else behind."""

import errno
import filecmp
import glob
import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO

from greenhouse_edge.system.errors import UserError, log

OPEN_FILES = Path("/proc/self/fd")


def is_there(path: Path) -> bool:
    """Raises OSError if that cannot be told. `Path.exists` would call a file on a failing card absent."""
    try:
        path.stat()
    except FileNotFoundError, NotADirectoryError:
        return False
    return True


@contextmanager
def replacing(path: Path, keep_old: bool = False) -> Iterator[BinaryIO]:
    """Yield a draft to write, which takes the place of `path` if all goes well. `keep_old` renames a different one."""
    try:
        if path.exists() and (not path.is_file() or path.parent in (Path("/dev"), Path("/dev/fd"))):
            with path.open("ab") as stream:  # a pipe, or a device such as /dev/stdout
                yield stream
            return
        target = path.resolve()
        draft = draft_of(target)
        try:
            with _drafting(draft) as file:
                yield file
            leave_to_owner(draft, like=target if target.exists() else None)
            if is_there(target):
                with suppress(OSError):  # a FAT stick has no permissions
                    shutil.copymode(target, draft)
                if keep_old and target.stat().st_size and not filecmp.cmp(draft, target, shallow=False):
                    log.warning("the earlier %s is kept as %s", path, set_aside(target, "old"))
            draft.replace(target)
            sync(target.parent)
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


def leave_to_owner(path: Path, like: Path | None = None) -> None:
    """What root makes goes to the owner of its folder, so that a command under `sudo` cannot shut the services out."""
    if os.geteuid() == 0:
        with suppress(OSError):
            model = (like or path.parent).stat()
            os.chown(path, model.st_uid, model.st_gid, follow_symlinks=False)


def draft_of(target: Path) -> Path:
    """A hidden name for this process to build `target` under."""
    remove_dead_drafts(target)
    return target.with_name(f".{target.name}.{os.getpid()}.draft")


def remove_dead_drafts(target: Path) -> None:
    for draft in target.parent.glob(f".{glob.escape(target.name)}.*.draft"):
        writer = draft.name.removeprefix(f".{target.name}.").removesuffix(".draft")
        if writer.isdecimal() and not _is_another_process(int(writer)):
            with suppress(OSError):
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


def _is_another_process(number: int) -> bool:
    try:
        os.kill(number, 0)  # only asks
    except ProcessLookupError, OverflowError:
        return False
    except PermissionError:
        return True
    return number != os.getpid()


@contextmanager
def _drafting(draft: Path) -> Iterator[BinaryIO]:
    """Where the file system allows it, the draft has no name until it is complete, and so dies with its writer."""
    nameless = _nameless_file(draft.parent)
    with nameless or draft.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
        if nameless:
            with _descriptor(OPEN_FILES) as open_files:
                os.link(str(file.fileno()), draft, src_dir_fd=open_files)


def _nameless_file(folder: Path) -> BinaryIO | None:
    if not (hasattr(os, "O_TMPFILE") and OPEN_FILES.is_dir()):
        return None
    try:
        return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    except OSError:
        return None


@contextmanager
def _descriptor(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def sync(path: Path) -> None:
    """Wait until a file, or a folder's list of names, is on the disk."""
    try:
        with _descriptor(path) as descriptor:
            os.fsync(descriptor)
    except OSError as error:
        if not (path.is_dir() and error.errno in (errno.EINVAL, errno.EACCES)):  # not every folder can be synced
            raise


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
