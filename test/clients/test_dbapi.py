"""pinotdb as a DB-API driver."""

import asyncio
from datetime import datetime

import pinotdb
import pytest
import requests
from pinotdb.db import Cursor

from shop import ORDERS, Server


def test_values_keep_their_types(cursor: Cursor) -> None:
    cursor.execute("SELECT id, name, vip, score, visits, joined, profile, tags, token FROM customers WHERE id <> 2 ORDER BY id")
    assert [column[0] for column in cursor.description][:3] == ["id", "name", "vip"]
    assert cursor.fetchall() == [
        [1, "Ana O'Neil", True, 0.5, 2**53 + 1, datetime(2024, 3, 9, 7, 5, 0, 123_000), {"city": "Porto"}, ["a", "b"], "cafe"],
        [3, None, None, None, None, None, None, None, None],
    ]


def test_parameters_are_inlined(cursor: Cursor) -> None:
    cursor.execute(
        "SELECT id FROM customers WHERE name = %(name)s AND vip = %(vip)s AND id IN (%(ids)s) AND score < %(score)s",
        {"name": "Ana O'Neil", "vip": True, "ids": [1, 2], "score": 0.75},
    )
    assert cursor.fetchall() == [[1]]


def test_an_empty_answer_has_columns(cursor: Cursor) -> None:
    cursor.execute("SELECT id, name FROM customers WHERE id > 100")
    assert (cursor.fetchall(), len(cursor.description)) == ([], 2)


def test_an_error_names_its_cause(cursor: Cursor) -> None:
    with pytest.raises(pinotdb.DatabaseError, match="amount"):
        cursor.execute("SELECT amout FROM orders")


def test_statistics_are_true(cursor: Cursor) -> None:
    cursor.execute("SELECT sum(amount) FROM orders WHERE status = 'PAID'")
    answer = cursor.raw_query_response["response"]
    assert (answer["numDocsScanned"], answer["totalDocs"], answer["tablesQueried"]) == (8, len(ORDERS), ["orders"])


@pytest.mark.parametrize(("multi_stage", "half"), [(False, 3.5), (True, 3)])
def test_joins_run_under_either_engine(server: Server, multi_stage: bool, half: float) -> None:
    cursor = server.connect(use_multistage_engine=multi_stage, preserve_types=True).cursor()
    cursor.execute(
        "SELECT c.name, count(*), 7 / 2 FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY c.name ORDER BY c.name",
        queryOptions="timeoutMs=30000;maxRowsInJoin=1",
    )
    assert cursor.fetchall() == [["Ana O'Neil", 12, half], ["Bø", 12, half]]


def test_statements_other_than_queries(cursor: Cursor) -> None:
    assert cursor.execute("CREATE VIEW brief AS SELECT id FROM orders").fetchall() == [["View brief created"]]
    assert ["brief", "VIEW"] in cursor.execute("SHOW TABLES").fetchall()
    assert cursor.execute("DESCRIBE brief").fetchall() == [["id", "LONG", True, False]]
    assert cursor.execute("EXPLAIN PLAN FOR SELECT * FROM brief").fetchone()[1:] == [1, 0]
    assert cursor.execute("DROP VIEW brief").fetchall() == [["View brief dropped"]]


def test_the_asynchronous_driver(server: Server) -> None:
    async def count() -> list[list[int]]:
        async with pinotdb.connect_async(host="127.0.0.1", port=server.broker_port) as cursor:
            await cursor.execute("SELECT count(*) FROM orders")
            return cursor.fetchall()

    assert asyncio.run(count()) == [[len(ORDERS)]]


def test_nothing_is_hidden_unless_asked_for(server: Server, pinot_like_server: Server) -> None:
    for running, rows, name in [(server, len(ORDERS), None), (pinot_like_server, 10, "null")]:
        cursor = running.connect().cursor()
        assert len(cursor.execute("SELECT id FROM orders").fetchall()) == rows
        assert cursor.execute("SELECT name FROM customers WHERE id = 3").fetchall() == [[name]]


def test_discovery_gives_the_brokers_address(server: Server, pinot_like_server: Server) -> None:
    for running, host in [(server, "127.0.0.1"), (pinot_like_server, "localhost")]:
        [broker] = requests.get(running.controller + "/tables/livebrokers", timeout=30).json()["orders_REALTIME"]
        assert (broker["host"], broker["port"]) == (host, running.broker_port)
        assert requests.get(running.controller + "/queries", timeout=30).json() == {broker["instanceName"]: {}}
        assert requests.get(running.broker + "/queries", timeout=30).json() == {}


def test_a_decimal_is_exact(cursor: Cursor) -> None:
    cursor.execute("SELECT credit, CAST(credit AS STRING), CAST(credit AS DOUBLE) FROM customers WHERE id = 1")
    assert cursor.fetchall() == [['"19.99"', "19.99", 19.99]]  # the driver quotes a type that it does not know
