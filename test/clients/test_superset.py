"""SQL of the shapes that Superset writes for Pinot, held to answers that Python works out."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta, timezone

import pytest
from pinotdb.db import Cursor

from shop import ORDERS

Floor = Callable[[datetime], datetime]


def every(**step: int) -> Floor:
    return lambda time: time - (time - datetime.min) % timedelta(**step)  # datetime.min is a Monday


def months(count: int) -> Floor:
    return lambda time: datetime(time.year, time.month - (time.month - 1) % count, 1)


FLOORS = {
    "second": every(seconds=1), "minute": every(minutes=1), "hour": every(hours=1), "day": every(days=1),
    "week": every(weeks=1), "month": months(1), "quarter": months(3), "year": months(12),
}
TIME_COLUMNS = [
    "placed_at",
    '"timestamp"',
    """DATETIMECONVERT("timestamp", '1:MILLISECONDS:EPOCH', '1:MILLISECONDS:EPOCH', '1:MILLISECONDS')""",
    "DATETIMECONVERT(placed_s, '1:SECONDS:EPOCH', '1:MILLISECONDS:EPOCH', '1:SECONDS')",
]


def series(cursor: Cursor, bucket: str, alias: str = "__timestamp") -> dict[object, int]:
    cursor.execute(f'SELECT {bucket} AS {alias}, COUNT(*) AS "count"\nFROM "default".orders\nGROUP BY {bucket}\nORDER BY COUNT(*) DESC\nLIMIT 10000;')
    return dict(cursor.fetchall())


def epoch(time: datetime) -> int:
    return int(time.replace(tzinfo=timezone.utc).timestamp())


@pytest.mark.parametrize("column", TIME_COLUMNS)
@pytest.mark.parametrize("unit", FLOORS)
def test_time_grains(cursor: Cursor, unit: str, column: str) -> None:
    want = Counter(FLOORS[unit](o.placed) for o in ORDERS)
    assert series(cursor, f"CAST(DATE_TRUNC('{unit}', CAST({column} AS TIMESTAMP)) AS TIMESTAMP)") == want
    # Its formatter puts the unit in upper case, and the alias may hide the very column that is grouped.
    assert series(cursor, f"CAST(DATE_TRUNC('{unit.upper()}', CAST({column} AS TIMESTAMP)) AS TIMESTAMP)", "placed_at") == want


@pytest.mark.parametrize("column", TIME_COLUMNS)
@pytest.mark.parametrize("minutes", [5, 10, 15, 30])
def test_grains_of_several_minutes(cursor: Cursor, minutes: int, column: str) -> None:
    bucket = f"CAST(ROUND(DATE_TRUNC('minute', CAST({column} AS TIMESTAMP)), {minutes * 60_000}) AS TIMESTAMP)"
    assert series(cursor, bucket) == Counter(every(minutes=minutes)(o.placed) for o in ORDERS)


def test_grains_of_older_releases(cursor: Cursor) -> None:
    hours = "DATETIMECONVERT(placed_s, '1:SECONDS:EPOCH', '1:SECONDS:EPOCH', '1:HOURS')"
    assert series(cursor, hours) == Counter(epoch(FLOORS["hour"](o.placed)) for o in ORDERS)
    weeks = """DATETRUNC('week', "timestamp", 'MILLISECONDS')"""
    assert series(cursor, weeks) == Counter(1000 * epoch(FLOORS["week"](o.placed)) for o in ORDERS)
    text = "'1:SECONDS:SIMPLE_DATE_FORMAT:yyyy-MM-dd'"
    assert series(cursor, f"""DATETIMECONVERT("date", {text}, {text}, '1:DAYS')""") == Counter(f"{o.placed:%Y-%m-%d}" for o in ORDERS)
    text_months = """ToDateTime(DATETRUNC('month', FromDateTime("date", 'yyyy-MM-dd'), 'MILLISECONDS'), 'yyyy-MM-dd')"""
    assert series(cursor, text_months) == Counter(f"{o.placed:%Y-%m}-01" for o in ORDERS)


@pytest.mark.parametrize(
    "condition",
    [
        "placed_at >= '2024-01-01 00:00:00.000000' AND placed_at < '2024-02-01 00:00:00.000000'",
        "placed_at >= CAST('2024-01-01 00:00:00' AS TIMESTAMP) AND placed_at < CAST('2024-02-01 00:00:00' AS TIMESTAMP)",
        "placed_at >= 1704067200000 AND placed_at < 1706745600000",
        '"timestamp" >= 1704067200000 AND "timestamp" < 1706745600000',
        """"date" >= '2024-01-01' AND "date" < '2024-02-01'""",
    ],
)
def test_time_ranges(cursor: Cursor, condition: str) -> None:
    cursor.execute(f'SELECT COUNT(*) AS "count" FROM "default".orders WHERE {condition} LIMIT 50000')
    assert cursor.fetchall() == [[sum(f"{o.placed:%Y-%m}" == "2024-01" for o in ORDERS)]]


def test_a_chart_with_metrics_and_filters(cursor: Cursor) -> None:
    cursor.execute("""
        SELECT status AS status, sum(amount) AS "SUM(amount)", count(DISTINCT customer_id) AS "COUNT_DISTINCT(customer_id)", AVG(id) AS avg_1
        FROM "default"."orders"
        WHERE (status IS NULL OR status IN ('NEW', 'PAID')) AND (status NOT IN ('LOST')) AND lower(status) LIKE lower('_%') AND ((amount > 0))
        GROUP BY status HAVING ((sum(amount) > 1)) ORDER BY sum(amount) DESC LIMIT 100 OFFSET 0""")
    assert [column[0] for column in cursor.description] == ["status", "SUM(amount)", "COUNT_DISTINCT(customer_id)", "avg_1"]
    assert cursor.fetchall() == [["NEW", 270, 2, 13.5], ["PAID", 230, 2, 11.5]]


def test_the_values_of_a_filter(cursor: Cursor) -> None:
    assert cursor.execute('SELECT DISTINCT status AS column_values FROM "default".orders ORDER BY status ASC LIMIT 2').fetchall() == [["NEW"], ["PAID"]]
    assert cursor.execute('SELECT vip FROM "default".customers WHERE vip = true GROUP BY vip ORDER BY COUNT(*) DESC LIMIT 1000').fetchall() == [[True]]


def test_a_virtual_dataset_with_a_series_limit(cursor: Cursor) -> None:
    dataset = "(SELECT o.status, o.amount, c.name FROM orders o JOIN customers c ON c.id = o.customer_id\n) AS virtual_table"
    cursor.execute(f"""
        SELECT name AS name, COUNT(*) AS "count" FROM {dataset}
        JOIN (SELECT name AS name__, sum(amount) AS mme_inner__ FROM {dataset} GROUP BY name ORDER BY mme_inner__ DESC LIMIT 1) AS series_limit
          ON name = name__
        GROUP BY name ORDER BY "count" DESC LIMIT 10000""")
    assert cursor.fetchall() == [["Ana O'Neil", 12]]


def test_probes(cursor: Cursor) -> None:
    assert cursor.execute("SELECT 1").fetchall() == [[1]]
    for probe in ['SELECT * FROM "default".totals LIMIT 0', "SELECT * FROM (SELECT * FROM totals) AS virtual_table WHERE 1 != 1"]:
        assert cursor.execute(probe).fetchall() == []
        assert [column[0] for column in cursor.description] == ["id", "name", "orders", "spent"]
