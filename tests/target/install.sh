#!/usr/bin/env bash
# Runs the installer in a clean Debian root of each suite given.
. "$(dirname "$0")/common.sh"
for suite in "$@"; do
  fresh_root "$suite" "$WORK/install-$suite"
  inside "$WORK/install-$suite" bash /src/tests/target/in-root.sh
  rm -rf --one-file-system "$WORK/install-$suite"
done
