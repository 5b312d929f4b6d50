"""pinotdb's SQLAlchemy dialect, and pandas on top of it."""

from datetime import datetime

import pandas
import sqlalchemy as sa

from shop import ORDERS, Server, create


def reflect(engine: sa.Engine, name: str) -> sa.Table:
    return sa.Table(name, sa.MetaData(), autoload_with=engine, schema="default")


def rows(engine: sa.Engine, query: sa.Executable) -> list[tuple[object, ...]]:
    with engine.connect() as connection:
        return [tuple(row) for row in connection.execute(query)]


def test_tables_and_views_are_reflected(engine: sa.Engine) -> None:
    inspector = sa.inspect(engine)
    assert inspector.get_table_names() == ["customers", "orders", "totals"]
    types = {column["name"]: type(column["type"]) for column in inspector.get_columns("customers")}
    assert types == {
        "id": sa.BigInteger, "name": sa.String, "vip": sa.Boolean, "credit": sa.Numeric, "score": sa.Float, "visits": sa.BigInteger,
        "joined": sa.TIMESTAMP, "profile": sa.JSON, "tags": sa.String, "token": sa.LargeBinary,
    }
    totals = reflect(engine, "totals")
    assert rows(engine, sa.select(totals).order_by(totals.c.id)) == [(1, "Ana O'Neil", 12, 390), (2, "Bø", 12, 360), (3, None, 0, None)]


def test_filters_groups_and_paging(engine: sa.Engine) -> None:
    orders = reflect(engine, "orders")
    query = (
        sa.select(orders.c.status, sa.func.count(), sa.func.max(orders.c.timestamp).label("latest"))
        .where(orders.c.status.in_(["NEW", "PAID"]) | orders.c.status.ilike("ship%"), orders.c.amount.between(5, 100))
        .group_by(orders.c.status)
        .having(sa.func.count() > 1)
        .order_by(orders.c.status.desc())
        .limit(1)
        .offset(1)
    )
    assert rows(engine, query) == [("PAID", 7, ORDERS[21].millis)]


def test_an_offset_without_a_limit(engine: sa.Engine) -> None:
    orders = reflect(engine, "orders")
    assert rows(engine, sa.select(orders.c.id).order_by(orders.c.id).offset(22)) == [(23,), (24,)]


def test_casts(engine: sa.Engine) -> None:
    customers = reflect(engine, "customers")
    casts = [sa.cast(customers.c.id, sa.String), sa.cast(customers.c.id, sa.Float), sa.cast(customers.c.joined, sa.DateTime)]
    query = sa.select(*casts).where(sa.cast(customers.c.id, sa.Integer) == 1, customers.c.vip == sa.true(), customers.c.name.contains("Neil"))
    assert rows(engine, query) == [("1", 1.0, datetime(2024, 3, 9, 7, 5, 0, 123_000))]


def test_joins_subqueries_and_windows(engine: sa.Engine) -> None:
    customers, orders = reflect(engine, "customers"), reflect(engine, "orders")
    place = sa.func.row_number().over(partition_by=orders.c.customer_id, order_by=orders.c.amount.desc())
    ranked = sa.select(orders.c.customer_id, orders.c.amount, place.label("place")).cte("ranked")
    query = (
        sa.select(customers.c.name, ranked.c.amount)
        .join(ranked, ranked.c.customer_id == customers.c.id)
        .where(ranked.c.place == 1, sa.exists().where(orders.c.customer_id == customers.c.id))
        .order_by(customers.c.name)
    )
    assert rows(engine, query) == [("Ana O'Neil", 60), ("Bø", 57.5)]


def test_a_database(pinot_like_server: Server) -> None:
    create(pinot_like_server, "stock", {"id": "INT"}, [{"id": 7}], database="eu")
    engine = sa.create_engine(pinot_like_server.sqlalchemy_url() + "&database=eu")
    assert sa.inspect(engine).get_table_names() == ["stock"]
    assert rows(engine, sa.select(sa.Table("stock", sa.MetaData(), autoload_with=engine))) == [(7,)]
    engine.dispose()


def test_pandas_reads_a_query(engine: sa.Engine) -> None:
    frame = pandas.read_sql("SELECT id, amount, placed_at FROM orders ORDER BY id", engine)
    assert [dtype.kind for dtype in frame.dtypes] == ["i", "f", "M"]
    assert frame.to_numpy().tolist() == [[o.id, o.amount, o.placed] for o in ORDERS]


def test_pandas_reads_a_table(engine: sa.Engine) -> None:
    frame = pandas.read_sql_table("orders", engine)
    assert (len(frame), frame["amount"].sum()) == (len(ORDERS), sum(o.amount for o in ORDERS))
