#!/usr/bin/env bash
# Runs the installed wheel on emulated Pi processors, and compares its messages, forecasts and plans with this host's.
. "$(dirname "$0")/common.sh"
version=$(<"$HERE/../../.python-version")
SUITE=forky # the first Debian that has this Python
arm=$WORK/arm-$version
root=$arm/root
if [ ! -e "$root.done" ]; then
  mkdir -p "$arm"/{lists,archives}/partial "$root/proc"
  touch "$arm/status"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(mirror) $SUITE main" >"$arm/sources.list"
  apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$arm" -o Dir::Cache="$arm"
    -o Dir::State::status="$arm/status" -o Dir::Etc::SourceList="$arm/sources.list" -o Dir::Etc::SourceParts=-)
  "${apt[@]}" update
  "${apt[@]}" install -y --download-only --no-install-recommends "python$version" libstdc++6
  for package in "$arm"/archives/*.deb; do dpkg-deb -x "$package" "$root"; done
  ln -sfn usr/lib "$root/lib"
  touch "$root.done"
fi

checkout "$arm/src"
rm -rf "$arm"/{site,native,dist,*.jsonl}
pip=("$PYTHON" -m pip --quiet)
"${pip[@]}" wheel --no-deps --wheel-dir "$arm/dist" "$arm/src"
wanted=(--no-deps --only-binary :all: -r "$arm/src/deploy/requirements.txt" "$arm"/dist/*.whl)
aarch64=(--platform manylinux2014_aarch64)
for glibc in {17..36}; do aarch64+=(--platform "manylinux_2_${glibc}_aarch64"); done
"${pip[@]}" install --no-compile --target "$arm/native" "${wanted[@]}"
"${pip[@]}" install --no-compile --target "$arm/site" --python-version "$version" "${aarch64[@]}" "${wanted[@]}"
echo "ok: every pin has an aarch64 wheel for Python $version"

log=$arm/src/tests/logs/emulated-morning.jsonl
cd "$arm/src"
"$PYTHON" -m tests.target.planned_days "$arm/house.toml" "$arm/polls.jsonl"
# run_both NAME PYTHON...
run_both() {
  local name=$1 greenhouse=("${@:2}" -S "$PYTHONPATH/bin/greenhouse")
  "${greenhouse[@]}" replay "$log" >"$arm/$name-replay.jsonl"
  "${greenhouse[@]}" simulate --config "$arm/house.toml" <"$arm/polls.jsonl" >"$arm/$name-simulate.jsonl"
}
PYTHONPATH=$arm/native run_both host "$PYTHON"
for cpu in cortex-a53:0xd03 cortex-a72:0xd08; do
  # onnxruntime crashes on the host's x86 cpuinfo, which QEMU would otherwise show it.
  for ((core = 0; core < $(nproc --all); core++)); do
    printf 'processor\t: %s\nFeatures\t: fp asimd evtstrm crc32 cpuid\nCPU implementer\t: 0x41\n' $core
    printf 'CPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: %s\nCPU revision\t: 3\n\n' "${cpu#*:}"
  done >"$root/proc/cpuinfo"
  cpu=${cpu%:*}
  PYTHONHOME=$root/usr PYTHONPATH=$arm/site run_both "$cpu" \
    qemu-aarch64-static -cpu "$cpu" -L "$root" "$root/usr/bin/python$version"
  "$PYTHON" "$HERE/compare.py" "$arm"/{host,"$cpu"}-replay.jsonl
  "$PYTHON" -m tests.target.compare_plans "$arm"/{host,"$cpu"}-simulate.jsonl
done
