from itertools import pairwise, product

from hypothesis import given
from hypothesis import strategies as st

from earmark.viterbi import best_path

STEP = st.tuples(st.dictionaries(st.sampled_from("abc"), st.integers(-5, 5), min_size=1), st.integers(0, 6))


@given(st.lists(STEP, max_size=6))
def test_no_path_is_better(steps):
    fits, costs = [fit for fit, _ in steps], [cost for _, cost in steps]

    def worth(path):
        paid = sum(cost for (a, b), cost in zip(pairwise(path), costs[1:], strict=True) if a != b)
        return sum(fit[key] for fit, key in zip(fits, path, strict=True)) - paid

    assert worth(best_path(fits, costs)) == max(map(worth, product(*fits)))
