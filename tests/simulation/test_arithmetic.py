import math

import pytest

from azext_scaleplan.simulation import queueing


def test_poisson_is_continuous_where_it_turns_normal():
    below, above = (queueing.arrivals_to_count_on(1e7 + step, 0.95) for step in (0, 1))
    assert abs(above - below) <= 2


@pytest.mark.parametrize("mean", [0.05, 2, 18, 200])
def test_arrivals_to_count_on(mean):
    def chance_of_at_least(count):
        term, below = math.exp(-mean), 0
        for n in range(count):
            term, below = term * mean / (n + 1), below + term
        return 1 - below

    count = queueing.arrivals_to_count_on(mean, 0.95)
    assert chance_of_at_least(count) >= 0.95 > chance_of_at_least(count + 1)
