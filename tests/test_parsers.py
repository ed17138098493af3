import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.parsers import PARSERS, spoiled


@pytest.mark.parametrize("name", PARSERS)
@given(edits=st.binary(max_size=24))
def test_spoiled_input_gives_a_possible_result_or_a_clear_error(name, edits):
    parse, sample = PARSERS[name]
    parse(spoiled(sample, edits))
