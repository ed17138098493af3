# shellcheck shell=bash
# Shared by the scripts that run inside a root or a guest.
set -euo pipefail
[ -e /etc/host-certificates.crt ] || { echo "This runs only inside a proof's own root." >&2; exit 1; }

# check WHAT CONDITION
check() { if eval "$2"; then echo "ok: $1"; else echo "FAILED: $1"; exit 1; fi; }

# within SECONDS CONDITION
within() {
  local end=$((SECONDS + $1))
  until eval "$2"; do ((SECONDS < end)) || return 1; sleep 1; done
}

write_config() {
  install -m 640 -g greenhouse /src/tests/target/house1.toml /etc/greenhouse/
}
