import socket
import subprocess

import pytest
import trustme

from greenhouse_edge.broker.connection import Connection
from greenhouse_edge.config import Mqtt
from greenhouse_edge.messages import Reading
from greenhouse_edge.system.clock import SteppedClock, utc
from tests.parts import NOON, Subscriber, eventually


def connect(port, clock=None, topics=(), **settings):
    return Connection(
        Mqtt(host="127.0.0.1", port=port, **settings), "house1", "run", clock or SteppedClock(NOON), topics
    )


def test_status_is_retained_and_ends_offline(broker_port):
    with connect(broker_port) as connection, Subscriber(broker_port) as subscriber:
        eventually(lambda: "online" in subscriber.texts("status"))
        assert connection.fault_log.problem is None
    with Subscriber(broker_port) as latecomer:
        assert set(eventually(lambda: latecomer.texts("status"))) == {"offline"}


@pytest.mark.parametrize(("outage", "expected"), [(0, [49, 50]), (61, [50])])
def test_after_an_outage_only_the_latest_valid_message_goes_out(mosquitto, outage, expected):
    clock = SteppedClock(NOON)
    mosquitto.start()
    with connect(mosquitto.port, clock, ["greenhouse/house1/reading"]) as connection:
        assert connection.subscribed.wait(20)
        mosquitto.kill()
        eventually(lambda: not connection.connected.is_set())
        for t_in in range(50):
            connection.publish(Reading(time=utc(NOON), t_in=t_in), 60)
        clock.advance(outage)
        mosquitto.start()
        assert connection.subscribed.wait(20)
        connection.publish(Reading(time=utc(NOON), t_in=50), 60)
        heard = [Reading.model_validate_json(connection.inbox.get(timeout=20).payload).t_in for _ in expected]
    assert heard == expected


def test_no_request_is_lost_when_its_sender_hangs_up_at_once(broker_port):
    """As `mosquitto_pub` does, and while the broker holds a retained message, as it does in the demo."""
    hello, goodbye = b"\x10\x0c\x00\x04MQTT\x04\x02\x00\x00\x00\x00", b"\xe0\x00"
    letters = "abcdefghijklmnopqrstuvwxyz"
    with Subscriber(broker_port) as subscriber:
        subscriber.client.publish("status", "online", qos=1, retain=True).wait_for_publish(10)
        for letter in letters:
            with socket.create_connection(("127.0.0.1", broker_port)) as sender:
                sender.sendall(hello)
                sender.recv(4)
                sender.sendall((b"\x30\x04\x00\x01t" + letter.encode()) * 3 + goodbye)
        eventually(lambda: sorted(subscriber.texts("/t")) == sorted(letters * 3), seconds=10)


def test_an_absent_broker_is_retried(mosquitto):
    with connect(mosquitto.port) as connection:
        assert "refused" in eventually(lambda: connection.fault_log.problem)
        mosquitto.start()
        assert connection.connected.wait(20)


def test_a_wrong_password_is_reported_as_such_and_once(mosquitto, tmp_path, caplog):
    subprocess.run(["mosquitto_passwd", "-c", "-b", tmp_path / "passwords", "pi", "right"], check=True)
    mosquitto.start(f"password_file {tmp_path / 'passwords'}")
    with connect(mosquitto.port, username="pi", password="guess") as connection:
        assert not connection.connected.wait(1.5)
        eventually(lambda: caplog.messages)
    assert ["wrong user name or password" in message for message in caplog.messages] == [True]
    (tmp_path / "secret").write_text("right\n")
    with connect(mosquitto.port, username="pi", password_file=tmp_path / "secret") as connection:
        assert connection.connected.wait(20)


def test_tls_checks_the_certificate(mosquitto, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    mosquitto.start("allow_anonymous true", *(f"{kind}file {tmp_path / 'server.pem'}" for kind in ("cert", "key")))
    with connect(mosquitto.port, tls=True, ca_file=tmp_path / "ca.pem") as connection:
        assert connection.connected.wait(20)
    with connect(mosquitto.port, tls=True) as connection:
        assert "certificate verify failed" in eventually(lambda: connection.fault_log.problem)


@pytest.mark.parametrize(("issued_for", "is_accepted"), [("127.0.0.1", True), ("127.0.0.2", False)])
def test_tls_takes_an_authority_made_with_plain_openssl(mosquitto, tmp_path, issued_for, is_accepted):
    new_key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    (tmp_path / "names").write_text(f"subjectAltName = IP:{issued_for}")
    for command in (
        f"req -x509 {new_key} -subj /CN=home -keyout ca.key -out ca.crt",
        f"req {new_key} -subj /CN=broker -keyout server.key -out server.csr",
        "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -extfile names -out server.crt",
    ):
        subprocess.run(["openssl", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    mosquitto.start("allow_anonymous true", f"certfile {tmp_path}/server.crt", f"keyfile {tmp_path}/server.key")
    with connect(mosquitto.port, tls=True, ca_file=tmp_path / "ca.crt") as connection:
        eventually(lambda: connection.connected.is_set() or connection.fault_log.problem)
        assert connection.connected.is_set() == is_accepted, connection.fault_log.problem


def test_a_refused_subscription_is_reported():
    with socket.create_server(("127.0.0.1", 0)) as server, connect(server.getsockname()[1], topics=["t"]) as connection:
        broker = server.accept()[0]  # Mosquitto grants every subscription under MQTT 3.1.1, but others need not
        with broker:
            broker.recv(999)
            broker.sendall(b"\x20\x02\x00\x00")
            broker.sendall(b"\x90\x03" + broker.recv(999)[2:4] + b"\x80")
            assert "does not let us read t" in eventually(lambda: connection.fault_log.problem)
            assert not connection.subscribed.is_set()
