"""Who can see the page and act on it, and what no client can do to the service."""

import os
import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from greenhouse_edge.config import load_config
from greenhouse_edge.web.login.password import read_password, set_password
from greenhouse_edge.web.serving.addresses import listening_host
from tests.parts import LOOPBACK, greenhouse, write_config
from tests.running_site import PASSWORD

VIEWS = ("", "history", "readings.csv", "days.csv", "log", "manual", "targets", "houses", "details")
FANS_OFF = {"output": "extractors", "level": 0, "minutes": 60}
FROM_THE_NETWORK = {"X-Forwarded-For": "192.0.2.7"}  # as a proxy on this computer passes it on


def requests_to_control(site):
    site.settle()
    return [
        text
        for topic in ("control/override", "control/set", "alarm/acknowledge")
        for text in site.subscriber.texts(topic)
    ]


def test_without_a_password_everything_shows_and_nothing_can_be_changed(site):
    site.marks(1)
    assert {site.get(view)[0] for view in VIEWS} == {200}
    assert '<form method="post"' not in site.get("manual")[1] + site.get("targets")[1]
    assert {site.post(path, **FANS_OFF).status_code for path in ("manual", "targets", "acknowledge")} == {403}
    assert requests_to_control(site) == []


def test_with_a_password_nothing_shows_or_changes_without_a_login(site):
    site.marks(1)
    set_password(site.config.site.state_dir, PASSWORD)
    assert all('type="password"' in site.get(view)[1] for view in VIEWS)
    assert 'type="password"' in site.post("manual", **FANS_OFF).text
    assert requests_to_control(site) == []
    assert [site.get(path)[0] for path in ("health", "metrics")] == [200, 200]


def test_only_our_own_forms_can_act(site):
    site.marks(1)
    token = site.log_in()
    for headers, given in (({}, ""), ({}, "é"), ({"Origin": "http://127.0.0.1:9"}, token), ({"Origin": "null"}, token)):
        assert site.post("manual", headers, token=given, **FANS_OFF).status_code == 403
    assert site.get(f"manual?token={token}&output=extractors&level=0")[0] == 200
    assert requests_to_control(site) == []
    answer = site.post("manual", {"Origin": site.address.rstrip("/")}, token=token, **FANS_OFF)
    assert "Extractors off for 1 hour" in answer.text
    assert (answer.headers["X-Frame-Options"], "default-src 'self'" in answer.headers["Content-Security-Policy"]) == (
        "DENY",
        True,
    )


def test_a_login_outlasts_a_restart_but_not_a_logout_a_new_password_or_three_months(site):
    def is_in():
        return "Log out" in site.text("")

    token = site.log_in()
    site.start_run()
    assert is_in()
    stolen = site.browser.cookies.copy()
    site.post("logout", token=token)
    site.browser.cookies = stolen
    assert not is_in()
    site.log_in()
    set_password(site.config.site.state_dir, PASSWORD)
    assert not is_in()
    site.log_in()
    site.clock.advance(91 * 86400)
    assert not is_in()


def test_guessing_is_slow_also_from_many_addresses_and_no_password_is_kept_or_logged(site, caplog, monkeypatch):
    monkeypatch.setattr("greenhouse_edge.web.login.password.ITERATIONS", 10)
    set_password(site.config.site.state_dir, PASSWORD)

    def attempt(password, client):
        headers = {"X-Forwarded-For": f"192.0.2.{client}"}
        return site.browser.post(site.address + "login", {"password": password}, headers=headers, allow_redirects=False)

    assert [attempt("cucumbers", 1).status_code for _ in range(6)] == [403] * 5 + [429]
    assert (attempt(PASSWORD, 1).status_code, attempt(PASSWORD, 2).status_code) == (429, 303)
    assert [attempt("cucumbers", client).status_code for client in range(10, 40)].count(403) == 25
    site.clock.advance(15 * 60)
    assert "HttpOnly" in attempt(PASSWORD, 1).headers["Set-Cookie"]
    stored = b"".join(path.read_bytes() for path in site.config.site.state_dir.glob("*.json"))
    assert PASSWORD not in caplog.text + stored.decode() and "cucumbers" not in caplog.text


@pytest.mark.parametrize("then", ["//elsewhere.example", "/\\elsewhere.example", "http://elsewhere.example/"])
def test_no_link_leads_on_to_another_site(site, then):
    for path in ("login", "unit"):
        assert (
            site.browser.get(site.address + path, params={"then": then}, allow_redirects=False).headers["Location"]
            == "/"
        )


def test_a_damaged_password_file_keeps_the_page_shut(site):
    site.log_in()
    (site.config.site.state_dir / "password.json").write_text("")
    assert 'type="password"' in site.get("")[1]
    assert "cannot be read" in site.post("login", password="").text


def test_by_default_the_network_gets_the_page_only_with_a_password_and_the_metrics_never(site):
    site.path.write_text(site.path.read_text().replace(f'port = 0\nhost = "{LOOPBACK}"', "port = 0"))
    site.config = load_config(site.path)
    site.start_run()  # no poll follows, so it stays on loopback
    assert (listening_host(site.config), site.get("")[0], site.get("", **FROM_THE_NETWORK)[0]) == (LOOPBACK, 200, 403)
    set_password(site.config.site.state_dir, PASSWORD)
    assert listening_host(site.config) == "0.0.0.0"
    assert "greenhouse_healthy" in site.get("metrics")[1]
    assert "greenhouse_healthy" not in site.get("metrics", **FROM_THE_NETWORK)[1]


def test_behind_a_tls_proxy_the_cookie_is_for_https_only(site):
    site.path.write_text(site.path.read_text().replace("port = 0", 'port = 0\naddress = "https://Glass.example"'))
    local, site.config = site.address, load_config(site.path)
    site.running.close()
    site.config = site.config.model_copy(
        update={"web": site.config.web.model_copy(update={"port": urlsplit(local).port})}
    )
    site.start_run()
    set_password(site.config.site.state_dir, PASSWORD)
    proxy = {"Host": "glass.example", "Origin": "https://glass.example", "X-Forwarded-Proto": "https"}
    answer = site.browser.post(local + "login", {"password": PASSWORD}, headers=proxy, allow_redirects=False)
    assert "Secure" in answer.headers["Set-Cookie"]
    assert "greenhouse_healthy" not in site.new_browser().get(local + "metrics", headers=proxy | FROM_THE_NETWORK).text


def test_setting_the_password_under_sudo_leaves_the_folder_to_the_service(tmp_path):
    (state := tmp_path / "state").mkdir()
    service = os.geteuid() or 1234  # only root can give a folder away
    os.chown(state, service, -1)
    set_password(state, PASSWORD)
    assert [path.stat().st_uid for path in (state, state / "password.json")] == [service, service]


def test_the_password_command(tmp_path):
    config = write_config(tmp_path, 1)

    def run(typed, *more):
        return greenhouse("password", "--config", config, *more, input=typed, start_new_session=True)

    assert "10 to 200 characters" in run("short\nshort\n").stderr
    assert "differ" in run(f"{PASSWORD}\n{PASSWORD}x\n").stderr
    assert read_password(tmp_path / "state") is None
    said = run(f"{PASSWORD}\n{PASSWORD}\n").stdout
    assert "delete web.host" in said and PASSWORD not in said
    assert read_password(tmp_path / "state").matches(PASSWORD + " ")
    assert (tmp_path / "state/password.json").stat().st_mode & 0o777 == 0o600
    run("", "--remove")
    assert read_password(tmp_path / "state") is None


def test_slow_clients_lock_out_neither_the_health_check_nor_a_poll(site):
    beginnings = (
        b"",
        b"GET / HTTP/1.1\r\nHost: local",
        b"POST /login HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\np",
    )
    with ExitStack() as stack:
        clients = []
        for number in range(300):
            clients.append(stack.enter_context(socket.create_connection((LOOPBACK, urlsplit(site.address).port))))
            clients[-1].sendall(beginnings[number % 3])
        site.marks(1)
        assert [site.get(path)[0] for path in ("health", "")] == [200, 200]
        with pytest.raises(ConnectionError):  # it has been dropped, so the service does not run out of descriptors
            for _ in range(100):
                clients[0].sendall(b"x")


def test_an_oversized_form_is_refused(site):
    assert site.post("login", password="x" * 5000).status_code == 413


def test_a_browser_must_check_its_copy_of_the_script(site):
    script = site.browser.get(site.address + "static/live.js")
    assert (script.status_code, script.headers["Cache-Control"]) == (200, "no-cache")
    assert site.get("static/live.js", **{"If-None-Match": script.headers["ETag"]})[0] == 304
