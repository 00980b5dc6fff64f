from hypothesis import given
from hypothesis import strategies as st

from harness.embedding.items import even_batches
from harness.models.encoder import Plan


@given(st.integers(0, 60), st.integers(1, 8), st.integers(1, 4))
def test_batches_cover_everything_and_share_out_the_rest(count, size, streams):
    batches = list(even_batches(range(count), Plan(size, streams)))
    assert [row for batch in batches for row in batch] == list(range(count))
    assert all(0 < len(batch) <= size for batch in batches)
    assert sum(map(len, batches[::streams])) == -(-count // streams)
