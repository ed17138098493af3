# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# Part of in-guest.sh. Sets up a first house with the commands of docs/installing.md.
install_release first
check "without a config the units are skipped" 'systemctl start $run $control && ! active'
check "the broker refuses an anonymous client" '{ mosquitto_pub -t test -n 2>&1 || true; } | grep "not authorised"'

inside_console=1 outside_console=2 usual_name=''
printf '%s\n' $inside_console $outside_console "$usual_name" Europe/London '51.5 0' |
  greenhouse init --config $config >/tmp/init || { cat /tmp/init; exit 1; }
check "init finds both consoles" 'grep "sensor suite: 35.0 °C" /tmp/init && grep "sensor suite: 10.0 °C" /tmp/init'
check "its config starts both services" 'systemctl start $run $control && active && reads'
page() { python3 -c 'import http.client as h; c = h.HTTPConnection("127.0.0.1", 8080); c.request("GET", "/login"); print(c.getresponse().read().decode())'; }
check "the page asks for the password that init set" 'within 60 "page | grep -c type=.password"'
check "doctor finds nothing that fails" 'as_service doctor'
systemctl stop $run $control
