from bisect import bisect_left

from hypothesis import given
from hypothesis import strategies as st

from vettorix.chain.contracts.round_search import END, holes, plan


@given(
    st.lists(st.integers(0, 200), max_size=150).map(sorted),
    st.lists(st.tuples(st.integers(0, 200), st.integers(1, 60)), min_size=1, max_size=3),
    st.sampled_from([1, 2, 7, 249]),
)
def test_it_ends_with_each_spans_rounds_and_their_neighbours_and_reads_none_twice(
    stamps, spans, budget
):
    spans = [(start, start + length) for start, length in spans]
    times, absent_from, asked = {}, END, []
    while reads := plan(((None, hole) for hole in holes(times, absent_from, spans)), budget):
        assert len(reads) <= budget
        for _, number in reads:
            asked.append(number)
            if number <= len(stamps):
                times[number] = stamps[number - 1]
            else:
                absent_from = min(absent_from, number)

    assert len(asked) == len(set(asked))
    for start, end in spans:
        for number in range(max(bisect_left(stamps, start), 1), bisect_left(stamps, end) + 2):
            assert number in times or number == absent_from == len(stamps) + 1
