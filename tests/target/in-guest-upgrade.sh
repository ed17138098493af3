# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# Part of in-guest.sh. Upgrades a running house from the released version, with a history, a model and a changed target.
config=/etc/greenhouse/house1.toml
as_service() { runuser -u greenhouse -- greenhouse "$@" --config $config; }
has_the_changed_target() { within 120 "hears greenhouse/house1/control '\"target_t_in\":27.5'"; }
has_rows() { for file in /tmp/{before,after}/{readings,forecasts,commands}.csv; do [ "$(wc -l <"$file")" -gt 10 ] || return; done; }
# lost_rows: those that were exported before the upgrade, and are not now. Columns may have been added at the end.
lost_rows() {
  for table in readings forecasts commands; do
    columns=$(head -n 1 /tmp/before/$table.csv | tr , '\n' | wc -l)
    grep -vxFf <(cut -d, -f"1-$columns" /tmp/after/$table.csv) /tmp/before/$table.csv
  done
}
forecasts_with_the_installed_model() {
  local model
  model=$(basename /src/tests/released/state/models/*.onnx .onnx)
  { sleep 10 && logged_in mosquitto_pub -t greenhouse/house1/refresh -n; } &
  hears greenhouse/house1/forecast "\"model\":\"[^\"]*$model"
}

install_release released
write_config
cp -r /src/tests/released/state/. /var/lib/greenhouse/house1/
chown -R greenhouse: /var/lib/greenhouse/house1
systemctl start $run $control
check "the released version reads both consoles" reads
logged_in mosquitto_pub -t greenhouse/house1/control/set -m '{"temperature": 27.5}'
check "and takes a new target" has_the_changed_target
as_service export --out /tmp/before
old=$(readlink /opt/greenhouse)

check "the upgrade from it takes over, with the config unchanged" \
  'install_release first && [ ! -e "$old" ] && active && reads'
as_service export --out /tmp/after
wc -l /tmp/{before,after}/*.csv
check "every stored row is still there" 'has_rows && ! { lost_rows || true; } | grep .'
check "the changed target still holds" has_the_changed_target
check "the installed model is still in use" 'within 400 forecasts_with_the_installed_model'

systemctl stop $run $control
mv /opt/greenhouse-releases/* /staged/first/built/
/src/deploy/install.sh --uninstall --purge
