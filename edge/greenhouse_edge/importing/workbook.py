"""Turns each sheet of a workbook into CSV, in a process of its own whose memory is limited.

A few bytes of a workbook can ask for gigabytes: with one far-away cell, or one long text that many cells share. The
library then ends the process that it runs in, so no check of ours could come in time.
"""

import csv
import io
import json
import resource
import subprocess
import sys
import zipfile
from contextlib import suppress

from greenhouse_edge.importing.limits import LARGEST_BYTES, TOO_LARGE

ZIP_MAGIC, XLS_MAGIC = MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx and ods are zip files
MEGABYTE = 10**6
# A sheet of measurements packs to a tenth or a twentieth, and takes up to three times its unpacked size to read.
BEST_PACKING, ALWAYS_UNPACKED_BYTES = 200, 10 * MEGABYTE
MEMORY_FOR_EACH_BYTE, BASE_MEMORY_BYTES = 4, 150 * MEGABYTE
XLS_GROWTH = 3  # it is not packed, but a cell takes a third of the room that it does in xlsx
REFUSED = 3  # the exit status that comes with a message for the user


def sheets_as_csv(content: bytes) -> dict[str, bytes]:
    """Those that are not empty, by name."""
    memory = BASE_MEMORY_BYTES + MEMORY_FOR_EACH_BYTE * _unpacked_size(content)
    reader = subprocess.run([sys.executable, "-P", "-m", __name__, str(memory)], input=content, capture_output=True)
    if reader.returncode == REFUSED:
        raise ValueError(reader.stderr.decode(errors="replace"))
    if reader.returncode:
        raise ValueError(
            f"it cannot be read within {memory // MEGABYTE} MB of memory, the limit for a workbook of its size; "
            "delete any stray cells far from the table, or save the table as CSV"
        )
    return {name: text.encode() for name, text in json.loads(reader.stdout).items()}


def _unpacked_size(content: bytes) -> int:
    if content.startswith(XLS_MAGIC):
        return XLS_GROWTH * len(content)
    try:
        size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
    except (zipfile.BadZipFile, NotImplementedError) as error:
        raise ValueError(f"it is not a workbook that can be read ({error})") from error
    if size > LARGEST_BYTES:
        raise ValueError(f"unpacked, {TOO_LARGE}")
    if size > max(BEST_PACKING * len(content), ALWAYS_UNPACKED_BYTES):
        raise ValueError(f"unpacked, it is over the limit of {BEST_PACKING} times its size; save the table as CSV")
    return size


def _convert(content: bytes) -> dict[str, str]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
    except CalamineError as error:
        raise ValueError(f"it is not a workbook that can be read ({error})") from error
    texts = {name: io.StringIO() for name, sheet in sheets.items() if sheet.height > 1}
    for name, text in texts.items():
        csv.writer(text).writerows(sheets[name].iter_rows())
    return {name: text.getvalue() for name, text in texts.items()}


def _main(memory: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # a lower limit is already in force
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    try:
        json.dump(_convert(sys.stdin.buffer.read()), sys.stdout)
    except ValueError as error:
        sys.stderr.write(str(error))
        sys.exit(REFUSED)


if __name__ == "__main__":
    _main(int(sys.argv[1]))
