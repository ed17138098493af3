"""Coverage-guided fuzzing of our own parsers. It needs atheris: python -m tests.benchmarks.fuzz -max_total_time=120"""

import logging
import sys

import atheris

with atheris.instrument_imports(include=["greenhouse_bridge", "greenhouse_edge"]):
    from tests.parsers import PARSERS, spoiled

logging.disable()


def one_input(data):
    parse, sample = list(PARSERS.values())[data[0] % len(PARSERS)] if data else PARSERS["LOOP"]
    parse(spoiled(sample, data[1:]))


atheris.Setup(sys.argv, one_input)
atheris.Fuzz()
