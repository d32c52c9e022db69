"""Reading a file's blocks on a second thread."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from embedlab.formats.ahead import ahead, joined
from embedlab.formats.conllu_blocks import is_utf8


@given(st.lists(st.text(max_size=3), max_size=12), st.integers(1, 4))
def test_blocks_keep_their_order_and_content(blocks, count):
    found = list(ahead(list, joined(blocks, count)))
    assert found == [list("".join(blocks[at : at + count])) for at in range(0, len(blocks), count)]


def test_it_reads_only_a_little_ahead_and_an_error_comes_in_its_turn():
    numbers = iter(range(-3, 100))
    results = ahead(lambda number: 6 // number, numbers)
    assert [next(results) for _ in range(3)] == [-2, -3, -6]
    with pytest.raises(ZeroDivisionError):
        next(results)
    assert next(numbers) < 5


@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from([b"a", b"sixteen letters ", b"seven b", b"\xc3", b"\xa9", *map(str.encode, "é€😀")])
    )
)
def test_the_quick_check_for_utf8_agrees_with_decoding(parts):
    data = b"".join(parts)
    assert is_utf8(data) == (data.decode(errors="ignore").encode() == data)
