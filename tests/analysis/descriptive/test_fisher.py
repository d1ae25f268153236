import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

from ogive.analysis.descriptive.fisher import fisher_p, simulated_p


def by_enumeration(table):
    """The definition, in exact arithmetic."""
    rows, columns = table.sum(axis=1), table.sum(axis=0)

    def weight(cells):
        return Fraction(1, math.prod(map(math.factorial, cells.ravel().tolist())))

    weights = []
    for free in itertools.product(*(range(min(a, b) + 1) for a in rows[:-1] for b in columns[:-1])):
        inner = np.reshape(free, (len(rows) - 1, -1))
        upper = np.column_stack([inner, rows[:-1] - inner.sum(axis=1)])
        whole = np.vstack([upper, columns - upper.sum(axis=0)])
        if whole.min() >= 0:
            weights.append(weight(whole))
    return float(sum(each for each in weights if each <= weight(table)) / sum(weights))


def test_equals_r_whichever_way_the_table_is_turned(r):
    for case in r["fisher"]:
        table = np.array(case["table"], dtype=float)
        table = table[table.any(axis=1)][:, table.any(axis=0)]
        for turned in (table, table.T[::-1]):
            assert fisher_p(turned) == pytest.approx(case["p_value"], rel=1e-6, abs=0)


@pytest.mark.parametrize("shape", [(2, 2), (2, 4), (3, 3), (2, 6)])
def test_equals_the_sum_over_all_tables(shape):
    generator = np.random.default_rng(5)
    for _ in range(6):
        table = generator.integers(0, 4, shape)
        table[0] += 1
        table[:, 0] += 1
        assert fisher_p(table.astype(float)) == pytest.approx(by_enumeration(table), rel=1e-9)


def test_a_fourfold_table_of_a_billion_cases_agrees_with_the_normal_limit():
    table = np.array([[250_010_000.0, 249_990_000], [249_990_000, 250_010_000]])
    z = (10_000 - 0.5) / math.sqrt(1e9 / 16)
    assert fisher_p(table) == pytest.approx(math.erfc(z / math.sqrt(2)), rel=1e-4)


def test_too_many_tables_give_no_value_unless_none_can_count():
    assert math.isnan(fisher_p(np.arange(300.0, 325).reshape(5, 5)))
    assert fisher_p(np.eye(5) * 5000 + 1) == 0


def test_simulation_is_close_to_the_exact_value():
    table = np.array([[3.0, 1, 6, 0], [2, 5, 1, 3], [1, 2, 2, 4]])
    assert simulated_p(table) == pytest.approx(fisher_p(table), abs=0.006)
