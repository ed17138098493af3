#!/usr/bin/env bash
# Installs, upgrades or removes greenhouse-edge. See docs/installing.md.
set -euo pipefail
umask 022
export ORT_DISABLE_TELEMETRY=1 PATH="$PATH:/usr/sbin:/sbin"
cd "$(dirname "$(readlink -f "$0")")/.."

CURRENT=/opt/greenhouse # a link to one of the virtual environments in RELEASES
RELEASES=/opt/greenhouse-releases
LAST_GOOD=$RELEASES/last-good # names the release to go back to, until the new one has been checked
CONFIG=/etc/greenhouse
STATE=/var/lib/greenhouse
UNITS=/etc/systemd/system
RULES=/etc/udev/rules.d/70-greenhouse.rules
BROKER=/etc/mosquitto
SYSTEM_PATH=/usr/local/bin:/usr/bin:/bin # without any user's own Python
RELEASE_MB=700 # with its Python, and room to unpack
TRIAL_SECONDS=70 # longer than WatchdogSec, so that a service that hangs is found too

fail() { echo "$*" >&2; exit 1; }
usage() { fail "Usage: sudo $0 SITE | --uninstall [--purge]    (SITE: letters, digits, - and _)"; }
booted() { [ -d /run/systemd/system ]; }
running() {
  if booted; then
    systemctl list-units --plain --no-legend --state=active,activating 'greenhouse-run@*' 'greenhouse-control@*' |
      cut -d' ' -f1
  fi
}

install_packages() {
  local package missing=()
  for package in python3-venv mosquitto; do
    [ "$(dpkg-query -Wf '${db:Status-Status}' $package 2>/dev/null)" = installed ] || missing+=("$package")
  done
  if ((${#missing[@]})); then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
  fi
}

# Builds beside the running release. The name follows the content, so the same source is built only once.
build_release() {
  local digest config
  digest=$({
    PATH=$SYSTEM_PATH "python$(<.python-version)" -V 2>/dev/null || true
    find .python-version pyproject.toml edge firmware_bridge training deploy -type f ! -name '*.pyc' -print0 |
      LC_ALL=C sort -z | xargs -0 sha256sum
  } | sha256sum)
  release=$RELEASES/${digest:0:12}
  if [ ! -d "$release/deploy" ]; then
    (($(df --output=avail -m /opt | tail -n 1) >= RELEASE_MB)) || fail "/opt has less than $RELEASE_MB MB free."
    echo "Building $release ..."
    local pip=(nice "$release/bin/python" -m pip --disable-pip-version-check --no-cache-dir --quiet)
    rm -rf "$release"
    PATH=$SYSTEM_PATH deploy/make-venv.sh "$release"
    case $(readlink -f "$release/bin/python") in
    /home/* | /root/*) fail "This system's python$(<.python-version) lies in a home folder, which the services cannot read." ;;
    esac
    "${pip[@]}" install --no-deps --only-binary :all: --requirement deploy/requirements.txt
    "${pip[@]}" install --no-deps --no-build-isolation .
    "$release/bin/python" -m pip check
    "$release/bin/python" -Ic 'from greenhouse_edge.forecast.model import Model; Model()'
    cp -r deploy "$release/" # last: it marks the build as complete
    sync -f "$release"
  fi
  [ "$release" != "$previous" ] || return 0
  for config in "$CONFIG"/*.toml; do
    [ ! -e "$config" ] || "$release/bin/python" -I - "$config" <<'PYTHON'
import pathlib, sys
from greenhouse_edge.config import load_config
from greenhouse_edge.system.errors import UserError
try:
    load_config(pathlib.Path(sys.argv[1]))
except UserError as error:
    sys.exit(str(error))
PYTHON
  done
}

activate() {
  ln -sfn "$1" $CURRENT.new
  mv -T $CURRENT.new $CURRENT
  ln -sfn $CURRENT/bin/greenhouse /usr/local/bin/greenhouse
  install -m 644 -t $UNITS "$1"/deploy/systemd/*.service
  install -D -m 644 "$1/deploy/70-greenhouse.rules" $RULES
  sync -f $CURRENT $UNITS
  if booted; then
    systemctl daemon-reload
    udevadm control --reload || true
  fi
}

# Fails if a service stops or is restarted. Each start has its own InvocationID.
try_the_services() {
  local started
  state() { systemctl show --property=InvocationID,ActiveState "${services[@]}"; }
  systemctl restart "${services[@]}" # returns when each is ready
  started=$(state)
  echo "Watching the services for $TRIAL_SECONDS seconds ..."
  sleep $TRIAL_SECONDS
  [ "$(state)" = "$started" ] && [ "$(grep -cx ActiveState=active <<<"$started")" = ${#services[@]} ] ||
    fail "A service stopped. See: journalctl -u 'greenhouse-*' -e"
}

# Runs at exit until the new release is known to work.
undo() {
  if [ -n "$previous" ] && [ "$(readlink $CURRENT)" != "$previous" ]; then
    activate "$previous"
    ((${#services[@]} == 0)) || systemctl restart "${services[@]}" || true
  fi
  rm -f $LAST_GOOD
  if [ -n "$release" ] && [ "$release" != "$(readlink $CURRENT)" ]; then rm -rf "$release"; fi
  echo "The installation failed.${previous:+ The previous release is still in place.}" >&2
}

# Done once. From then on the broker's files are the owner's, like the site's config.
set_up_broker() {
  local user file
  if [ -e $BROKER/conf.d/greenhouse.conf ]; then
    cmp -s deploy/mosquitto/greenhouse.acl $BROKER/greenhouse.acl ||
      echo "Note: $BROKER/greenhouse.acl differs from deploy/mosquitto/greenhouse.acl, and was left alone."
    return
  fi
  if grep -qsE '^\s*(listener|port|allow_anonymous|password_file|acl_file|per_listener_settings|plugin)\s' \
    $BROKER/mosquitto.conf $BROKER/conf.d/*.conf; then
    echo "Note: Mosquitto has listeners or logins of its own, and was left alone. See docs/installing.md."
    return
  fi
  install -m 600 /dev/null $BROKER/greenhouse.passwd
  for user in greenhouse devices homeassistant; do
    file=$CONFIG/mqtt-password-$user
    [ $user != greenhouse ] || file=$CONFIG/mqtt-password
    [ -s $file ] || (umask 077 && /usr/bin/python3 -c 'import secrets; print(secrets.token_hex(12))' >$file)
    echo "$user:$(<$file)" >>$BROKER/greenhouse.passwd
  done
  mosquitto_passwd -U $BROKER/greenhouse.passwd # hashes in place, so no password is ever an argument
  chown mosquitto: $BROKER/greenhouse.passwd
  chgrp greenhouse $CONFIG/mqtt-password
  chmod 640 $CONFIG/mqtt-password
  install -m 600 -o mosquitto -g mosquitto deploy/mosquitto/greenhouse.acl $BROKER/
  install -m 644 deploy/mosquitto/greenhouse.conf $BROKER/conf.d/
  systemctl --quiet enable mosquitto
  if booted; then systemctl restart mosquitto; fi
}

install_site() {
  local site=$1 pair="greenhouse-run@$1 greenhouse-control@$1"
  [ -L $CURRENT ] || [ ! -e $CURRENT ] || fail "$CURRENT was not made by this installer. Move it away."
  release="" previous=$(cat $LAST_GOOD 2>/dev/null || readlink $CURRENT || true)
  local was_interrupted=false
  [ ! -e $LAST_GOOD ] || was_interrupted=true # then the services may run either release
  mapfile -t services < <(running)
  trap undo EXIT
  install_packages
  getent passwd greenhouse >/dev/null ||
    useradd --system --user-group --groups dialout --home-dir $STATE --shell /usr/sbin/nologin greenhouse
  [ -d $CONFIG ] || install -d -m 750 -g greenhouse $CONFIG
  install -d $STATE
  [ -d "$STATE/$site" ] || install -d -m 750 -o greenhouse -g greenhouse "$STATE/$site"
  build_release
  set_up_broker
  sh deploy/journal.sh keep
  echo "$previous" >$LAST_GOOD
  sync -f $LAST_GOOD
  activate "$release"
  if { $was_interrupted || [ "$release" != "$previous" ]; } && ((${#services[@]})); then try_the_services; fi
  rm $LAST_GOOD
  trap - EXIT
  find $RELEASES -mindepth 1 -maxdepth 1 ! -path "$release" -exec rm -rf {} +
  systemctl --quiet enable "greenhouse-run@$site" "greenhouse-control@$site"

  if [ "$release" = "$previous" ]; then echo "Already up to date."; else echo "Installed $release."; fi
  [ -e "$CONFIG/$site.toml" ] && [ "$(running | grep -cxE "greenhouse-(run|control)@$site.service")" = 2 ] && return
  echo "Next:"
  [ -e "$CONFIG/$site.toml" ] || echo "  sudo greenhouse init --config $CONFIG/$site.toml"
  echo "  sudo systemctl start $pair"
  echo "  sudo -u greenhouse greenhouse doctor --config $CONFIG/$site.toml"
}

uninstall() {
  if booted; then systemctl stop 'greenhouse-run@*' 'greenhouse-control@*'; fi
  rm -f $UNITS/{,multi-user.target.wants/}greenhouse-{run,control}@*.service $RULES /usr/local/bin/greenhouse
  [ ! -L $CURRENT ] || rm $CURRENT
  rm -rf $RELEASES
  if booted; then systemctl daemon-reload; fi
  if [ "$1" = keep ]; then
    echo "Removed. $CONFIG, $STATE and the broker's logins were kept; --uninstall --purge deletes them."
    return
  fi
  rm -rf $CONFIG $STATE $UNITS/greenhouse-{run,control}@*.service.d
  if [ -e $BROKER/conf.d/greenhouse.conf ]; then
    rm -f $BROKER/conf.d/greenhouse.conf $BROKER/greenhouse.{acl,passwd}
    if booted; then systemctl try-restart mosquitto; fi
  fi
  sh deploy/journal.sh forget
  if getent passwd greenhouse >/dev/null; then userdel greenhouse; fi
  echo "Removed, with the config and history of every site."
}

case "$*" in
--uninstall) action=(uninstall keep) ;;
"--uninstall --purge" | "--purge --uninstall") action=(uninstall purge) ;;
*)
  [[ "$*" =~ ^[A-Za-z0-9_][A-Za-z0-9_-]*$ ]] || usage
  sh deploy/preflight.sh
  action=(install_site "$1")
  ;;
esac
[ "$(id -u)" = 0 ] || fail "Run it with sudo."
exec 9>/run/greenhouse-install.lock
flock --nonblock 9 || fail "Another installation is running."
"${action[@]}"
