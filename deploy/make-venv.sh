#!/usr/bin/env bash
# Makes a virtual environment in the new folder $1, with the Python that .python-version names.
# If the system has none, as Raspberry Pi OS has not, uv downloads one into that folder and checks its digest.
set -euo pipefail
UV=uv==0.14.1 # its version decides which build of Python is downloaded
version=$(<"$(dirname "$0")/../.python-version")
folder=$(realpath --canonicalize-missing "$1")
python=python$version

if ! "$python" -c 'import ensurepip' 2>/dev/null; then
  echo "This system has no Python $version. Downloading one ..."
  tools=$(mktemp --directory)
  trap 'rm -rf "$tools"' EXIT
  python3 -m venv "$tools"
  "$tools/bin/python" -m pip --disable-pip-version-check --no-cache-dir --quiet install --only-binary :all: $UV
  uv=("$tools/bin/uv" --no-config --no-cache)
  export UV_PYTHON_INSTALL_DIR=$folder/python
  # The services may not write to the folder, so they could not keep the compiled library themselves.
  "${uv[@]}" python install --quiet --no-bin --compile-bytecode "$version"
  python=$("${uv[@]}" python find --managed-python --system "$version")
fi
"$python" -m venv "$folder"
