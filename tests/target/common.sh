# shellcheck shell=bash
# Shared by the proofs. They test the committed HEAD, and keep their downloads in $WORK.
set -euo pipefail
export ORT_DISABLE_TELEMETRY=1 PATH="$PATH:/usr/sbin:/sbin"
HERE=$(cd "$(dirname "$0")" && pwd)
WORK=${WORK:-${TMPDIR:-/var/tmp}/greenhouse-target}
PYTHON=$HERE/../../.venv/bin/python
[ "$(id -u)" = 0 ] || { echo "This needs root." >&2; exit 1; }
mkdir -p "$WORK"
[ -O "$WORK" ] || { echo "$WORK belongs to another user." >&2; exit 1; }

# The Debian mirror that this host uses, unless MIRROR names one.
mirror() {
  # shellcheck disable=SC2016
  echo "${MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)}"
}

# checkout FOLDER [COMMIT]
checkout() {
  rm -rf "$1"
  mkdir -p "$1"
  git -C "$HERE/../.." archive "${2:-HEAD}" | tar -x -C "$1"
}

# inside ROOT COMMAND...: its mounts and processes end with it.
inside() {
  local root=$1
  shift
  unshare --pid --fork --kill-child --mount-proc="$root/proc" chroot "$root" env -i \
    PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive \
    ORT_DISABLE_TELEMETRY=1 PIP_CERT=/etc/host-certificates.crt ${PIP_INDEX_URL:+"PIP_INDEX_URL=$PIP_INDEX_URL"} \
    ${PYTHON_ARCHIVE:+UV_PYTHON_DOWNLOADS_JSON_URL=/python-downloads.json} \
    ${http_proxy:+"http_proxy=$http_proxy"} ${https_proxy:+"https_proxy=$https_proxy"} "$@"
}

# offer_python ROOT: on a host that cannot download Python, uv is given the one in $PYTHON_ARCHIVE instead.
offer_python() {
  [ -n "${PYTHON_ARCHIVE:-}" ] || return 0
  local major minor
  IFS=. read -r major minor <"$HERE/../../.python-version"
  cp "$PYTHON_ARCHIVE" "$1/python.tar.gz"
  cat >"$1/python-downloads.json" <<JSON
{"stand-in": {"name": "cpython", "major": $major, "minor": $minor, "patch": 0, "prerelease": "", "variant": null,
  "os": "linux", "libc": "gnu", "arch": {"family": "x86_64", "variant": null},
  "url": "file:///python.tar.gz", "sha256": "$(sha256sum <"$PYTHON_ARCHIVE" | cut -d' ' -f1)"}}
JSON
}

# fresh_root SUITE ROOT: a minimal Debian with the source in /src.
fresh_root() {
  local base=$WORK/base-$1
  if [ ! -e "$base.done" ]; then
    rm -rf "$base"
    debootstrap --variant=minbase --include=systemd,systemd-sysv,udev,dbus,kmod,ca-certificates \
      "$1" "$base" "$(mirror)" >"$base.log"
    touch "$base.done"
  fi
  rm -rf --one-file-system "$2"
  cp -a "$base" "$2"
  cp "${PIP_CERT:-/etc/ssl/certs/ca-certificates.crt}" "$2/etc/host-certificates.crt"
  echo force-unsafe-io >"$2/etc/dpkg/dpkg.cfg.d/fast"
  printf '#!/bin/sh\nexit 101\n' >"$2/usr/sbin/policy-rc.d" # no package starts a service on the host's network
  chmod +x "$2/usr/sbin/policy-rc.d"
  offer_python "$2"
  checkout "$2/src"
}
