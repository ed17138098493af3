from tests.soak.meter import own_usage
from tests.soak.run import go_through, parts_of


def test_the_meter_counts_small_objects_and_large_ones():
    for size, count in ((100, 20_000), (100_000, 20)):
        before = own_usage()
        kept = [bytes(size) for _ in range(count)]
        assert size * count <= own_usage().bytes - before.bytes < 2 * size * count
        del kept


def test_every_fault_once(mosquitto):
    (whole,) = parts_of(days=1)
    go_through(whole, all_days=1, seed=0)
