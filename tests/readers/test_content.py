from itertools import chain

from rrbstats.readers.content import HEAD_BYTES, read_blocks
from tests.factories import write


def test_a_log_that_begins_in_ascii_is_read_as_utf8(tmp_path):
    lines = ["abc def"] * (HEAD_BYTES // 4) + ["Processing by CaféController#index as HTML"]
    path = write(tmp_path / "production.log", "\n".join(lines).encode())
    assert list(chain.from_iterable(read_blocks(path)))[-1] == lines[-1]
