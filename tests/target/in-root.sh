# shellcheck shell=bash disable=SC2016,SC2034
. /src/tests/target/checks.sh
install=/src/deploy/install.sh
kept() { find /etc/greenhouse /var/lib/greenhouse /etc/mosquitto -type f -exec sha256sum {} + | sort; }

mkdir /tmp/32 && printf '#!/bin/sh\necho 32\n' >/tmp/32/getconf && chmod +x /tmp/32/getconf
check "a system that says it is 32-bit is refused" '! PATH=/tmp/32:$PATH $install house1 && [ ! -e /etc/greenhouse ]'
check "a bad site name is refused" '! $install ../house1'

$install house1 >/tmp/log 2>&1 || { cat /tmp/log; exit 1; }
tail -n 5 /tmp/log
echo "Debian $(cat /etc/debian_version), $(/opt/greenhouse/bin/python -V): $SECONDS s, $(du -sm /opt/greenhouse/ | cut -f1) MB"
check "the service user gets forecasts from a replay" \
  'runuser -u greenhouse greenhouse replay /src/tests/logs/emulated-morning.jsonl | grep -c "\"quality\":\"ok\""'
check "the journal is kept on the card" \
  'systemd-analyze cat-config systemd/journald.conf | grep ^Storage= | tail -n 1 | grep persistent'
check "no torch" '/opt/greenhouse/bin/pip list >/tmp/packages 2>/dev/null && ! grep -i torch /tmp/packages'
check "both units are enabled" '[ "$(systemctl is-enabled greenhouse-{run,control}@house1 | uniq)" = enabled ]'
check "systemd accepts the units" 'systemd-analyze verify --recursive-errors=no greenhouse-{run,control}@house1.service'
check "no password is world-readable or printed" \
  '[ -z "$(find /etc/greenhouse /etc/mosquitto/greenhouse.passwd -perm /o=r)" ] &&
   ! grep -Ff <(cat /etc/greenhouse/mqtt-password*) /tmp/log /etc/mosquitto/greenhouse.passwd'

write_config
echo history >/var/lib/greenhouse/house1/history.sqlite
before=$(kept) first=$(readlink /opt/greenhouse)
check "a second run changes nothing" '$install house1 | grep "up to date" && [ "$(kept)" = "$before" ]'

echo 'numpy==0.0.0' >>/src/deploy/requirements.txt
check "an upgrade that cannot be built leaves the old release" \
  '! $install house1 &>/tmp/log && [ "$(echo /opt/greenhouse-releases/*)" = "$first" ] && greenhouse --help >/dev/null'

check "uninstalling keeps config, passwords and history" '$install --uninstall && [ "$(kept)" = "$before" ]'
check "and leaves no program, unit or rule" '! find /opt /usr/local/bin /etc/systemd/system /etc/udev | grep greenhouse'
check "purging leaves nothing" \
  '$install --uninstall --purge && ! find /etc /var/lib | grep greenhouse && ! getent passwd greenhouse'
