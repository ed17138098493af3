"""The page's password. Only a salted hash is kept, in password.json in `state_dir`."""

import hashlib
import secrets
import unicodedata
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from greenhouse_edge.messages import FrozenModel
from greenhouse_edge.system.errors import UserError
from greenhouse_edge.system.files import leave_to_owner, replacing_text

HOW_TO_SET = "sudo greenhouse password --config /etc/greenhouse/NAME.toml"
FILE_NAME = "password.json"
ITERATIONS = 600_000  # OWASP's figure for PBKDF2 with SHA-256. Unlike scrypt, it takes none of the Pi's memory
SHORTEST, LONGEST = 10, 200
PLAIN_LETTERS = "abcdefghjkmnpqrstuvwxyz"  # none looks like another, and a phone shows them without a shift
GROUPS, GROUP_LETTERS = 3, 5  # 67 bits


class PasswordHash(FrozenModel):
    """password.json"""

    version: Literal[1] = 1
    iterations: int = Field(ge=1)
    salt: str
    digest: str

    def matches(self, password: str) -> bool:
        return secrets.compare_digest(_digest(password, self.salt, self.iterations).encode(), self.digest.encode())


UNREADABLE = PasswordHash(iterations=1, salt="", digest="")
"""Stands for a damaged file. Nothing matches it, so the page stays shut."""


def _digest(password: str, salt: str, iterations: int) -> str:
    typed = unicodedata.normalize("NFKC", password.strip())  # keyboards differ in accents, and phones add a space
    return hashlib.pbkdf2_hmac("sha256", typed.encode(errors="replace"), salt.encode(), iterations).hex()


def random_password() -> str:
    return "-".join("".join(secrets.choice(PLAIN_LETTERS) for _ in range(GROUP_LETTERS)) for _ in range(GROUPS))


def read_password(state_dir: Path) -> PasswordHash | None:
    try:
        return PasswordHash.model_validate_json((state_dir / FILE_NAME).read_bytes())
    except FileNotFoundError:
        return None
    except OSError, ValidationError:
        return UNREADABLE


def set_password(state_dir: Path, password: str) -> None:
    if not SHORTEST <= len(password.strip()) <= LONGEST:
        raise UserError(f"a password needs {SHORTEST} to {LONGEST} characters")
    salt, path = secrets.token_hex(16), state_dir / FILE_NAME
    hashed = PasswordHash(iterations=ITERATIONS, salt=salt, digest=_digest(password, salt, ITERATIONS))
    try:
        if not state_dir.exists():
            state_dir.mkdir(parents=True)
            leave_to_owner(state_dir)
        path.touch(0o600)
        leave_to_owner(path)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}; use sudo") from error
    with replacing_text(path) as file:
        file.write(hashed.model_dump_json())


def remove_password(state_dir: Path) -> None:
    try:
        (state_dir / FILE_NAME).unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"cannot remove {state_dir / FILE_NAME}: {error.strerror}; use sudo") from error
