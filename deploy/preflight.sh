#!/bin/sh
# Says whether this system can run greenhouse-edge. It changes nothing.

# Not `uname -m`: 32-bit Raspberry Pi OS boots a 64-bit kernel on a Pi 4 or 5.
if [ "$(getconf LONG_BIT)" != 64 ]; then
  echo "This is a 32-bit system, and onnxruntime, which runs the forecast, has no 32-bit build." >&2
  echo "Write 64-bit Raspberry Pi OS to the card. It runs on a Pi 3, 4, 5 or Zero 2 W." >&2
  exit 1
fi
if ! command -v apt-get >/dev/null || ! command -v systemctl >/dev/null; then
  echo "The installer needs apt and systemd: Raspberry Pi OS or Debian, Bookworm or later." >&2
  exit 1
fi
BOOKWORM_LIBC=2.36
if dpkg --compare-versions "$(getconf GNU_LIBC_VERSION | cut -d' ' -f2)" lt $BOOKWORM_LIBC; then
  echo "This system is older than Bookworm. Write the present Raspberry Pi OS to the card." >&2
  exit 1
fi
