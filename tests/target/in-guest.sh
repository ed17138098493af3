# shellcheck shell=bash disable=SC2016,SC2034
# Runs at each of the guest's two boots: the first upgrades and installs, and the second tests what starts by itself.
. /src/tests/target/checks.sh
export SYSTEMD_PAGER='' SYSTEMD_COLORS=0 PYTHONFAULTHANDLER=1
run=greenhouse-run@house1 control=greenhouse-control@house1
trap 'journalctl -n 60 -u "greenhouse-*" -u mosquitto; systemctl poweroff' EXIT
value() { systemctl show --value -p "$1" "$2"; }
active() { systemctl --quiet is-active $run && systemctl --quiet is-active $control; }
stage() { mkdir -p /opt/greenhouse-releases && mv /staged/"$1"/built/* /opt/greenhouse-releases/; }
install_release() { stage "$1" && "/staged/$1/deploy/install.sh" house1; }
logged_in() { "$@" -u greenhouse -P "$(</etc/greenhouse/mqtt-password)"; }
# hears TOPIC PATTERN
hears() { logged_in mosquitto_sub -t "$1" -C 1 -W 25 2>/dev/null | grep -oE "$2"; }
reads() { within 90 "hears greenhouse/house1/reading '\"t_in\":35.0,.*\"t_out\":10.0'"; }

if [ ! -e /opt/greenhouse ]; then
  date --set "@$(($(grep -oP 'host_time=\K\d+' /proc/cmdline) + $(cut -d. -f1 /proc/uptime)))" # for this boot only
  modprobe xhci_pci
  . /src/tests/target/in-guest-upgrade.sh
  . /src/tests/target/in-guest-first-house.sh
  rm -rf /var/lib/greenhouse/house1/*
  write_config
  systemctl --quiet disable mosquitto
  trap - EXIT
  exec systemctl reboot
fi

echo "$(systemctl --version | sed -n 1p), Linux $(uname -r), clock $(date +%F)"
check "both are ready at boot without network, broker, console or a right clock" 'within 120 active'
check "a logger's two USB ids have a driver" '[ "$(modinfo -F alias cp210x | grep -cE "v10C4pEA6[01]")" = 2 ]'
for unit in $run $control; do systemd-analyze security "$unit" | tail -n 1; done
systemctl start mosquitto
modprobe xhci_pci
check "two look-alike loggers, plugged in late, are read under confinement" reads
stat -Lc '%n: %F %Hr:%Lr %G' /dev/serial/by-path/*-usb-*
grep -E '^(Uid|CapEff|NoNewPrivs|Seccomp):' "/proc/$(value MainPID $run)/status" | xargs
check "the controller starts the fan" 'within 150 "hears cmnd/house1-relays/POWER1 ON"'
check "the forecast service writes its history" '[ -s /var/lib/greenhouse/house1/history.sqlite ]'

check "neither has restarted so far" '[ "$(value NRestarts $run)$(value NRestarts $control)" = 00 ]'
kill -STOP "$(value MainPID $run)"
frozen=$SECONDS
check "the watchdog restarts a frozen service" 'within 150 "[ \$(value NRestarts $run) = 1 ] && active"'
echo "ready again after $((SECONDS - frozen)) s"
journalctl -o cat -u $run | grep -i 'watchdog'
check "and leaves the healthy one alone" '[ "$(value NRestarts $control)" = 0 ]'
check "readings resume" reads
check "a stop is clean" 'systemctl stop $run $control && [ "$(value Result $run)$(value Result $control)" = successsuccess ]'
systemctl start $run $control
check "no password is in the journal" '! journalctl | grep -Ff <(cat /etc/greenhouse/mqtt-password*)'

first=$(readlink /opt/greenhouse)
check "an upgrade that does not start is rolled back" \
  '! install_release broken && [ "$(readlink /opt/greenhouse)" = "$first" ] && active && reads'
stage good
setsid /staged/good/deploy/install.sh house1 &
check "an upgrade is killed just after it has switched" \
  'within 200 "[ \$(readlink /opt/greenhouse) != $first ]" && kill -9 -- -$! && [ -e "$first" ]'
wait || true
check "a second run tries that upgrade, and it takes over" \
  '/staged/good/deploy/install.sh house1 | grep Watching && [ ! -e "$first" ] && active && reads'
check "uninstalling stops both" '/src/deploy/install.sh --uninstall && ! systemctl --quiet is-active $run $control'
echo "All passed."
trap - EXIT
systemctl poweroff
