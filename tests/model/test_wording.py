from types import SimpleNamespace

import pytest

from exporter.model.wording import describe_pattern

COLUMNS = ", ".join(f"column_{n}" for n in range(40))


@pytest.mark.parametrize(
    ("sql", "shown"),
    [
        ("SELECT a FROM t WHERE b = 0", "SELECT a FROM t WHERE b = ?"),
        (
            f"SELECT {COLUMNS}\nFROM `shop`.`orders` WHERE b = 0",
            "SELECT column_0, co… FROM `shop`.`orders` WHERE b = ?",
        ),
        (
            f"SELECT extract(year FROM d), a IS DISTINCT FROM b, {COLUMNS} FROM orders",
            "SELECT extract(year… FROM orders",
        ),
        (
            f"SELECT a FROM orders GROUP BY {COLUMNS}",
            "SELECT a FROM orders GROUP BY column_0, column_1, column_2,…",
        ),
        (
            f"INSERT INTO totals SELECT {COLUMNS} FROM orders",
            "INSERT INTO totals SELECT column_0, column_1, column_2, col…",
        ),
    ],
)
def test_a_pattern_on_one_line_names_its_table(sql, shown):
    assert describe_pattern(SimpleNamespace(sql=sql), 60) == shown
