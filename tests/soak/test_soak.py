from tests.soak.run import soak


def test_every_fault_once(mosquitto):
    soak(days=1)
