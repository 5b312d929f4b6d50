"""The tables that every client is tried on."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path
from urllib.parse import urlsplit

import pinotdb
import requests

BIN = Path(__file__).resolve().parents[2] / "bin"


@dataclass(frozen=True)
class Server:
    controller: str
    broker: str
    admin: tuple[str, str] | None = None

    @property
    def broker_port(self) -> int:
        return urlsplit(self.broker).port or 0

    def connect(self, **options: str | bool) -> pinotdb.db.Connection:
        return pinotdb.connect(host="127.0.0.1", port=self.broker_port, **options)

    def sqlalchemy_url(self) -> str:
        return f"pinot://127.0.0.1:{self.broker_port}/query/sql?controller={self.controller}/"

    def post(self, path: str, body: str, database: str) -> str:
        response = requests.post(self.controller + path, data=body.encode(), headers={"database": database}, auth=self.admin, timeout=30)
        assert response.ok, response.text
        return response.text


@dataclass(frozen=True)
class Order:
    id: int
    customer: int
    status: str
    amount: float
    placed: datetime

    @property
    def millis(self) -> int:
        return round(self.placed.replace(tzinfo=timezone.utc).timestamp() * 1000)


# The gaps grow from a second to months, so that every time grain groups the orders in its own way.
ORDERS = [
    Order(i, 1 + i % 2, ["NEW", "PAID", "SHIPPED"][i % 3], 2.5 * i, datetime(2023, 12, 31, 22, 58, 30, 250_000) + timedelta(seconds=2**i))
    for i in range(1, 25)
]


def create(server: Server, name: str, columns: dict[str, str], rows: list[dict[str, object]], database: str = "default") -> None:
    fields = [
        {"name": column, "dataType": kind.removesuffix("[]"), "singleValueField": not kind.endswith("[]")}
        for column, kind in columns.items()
    ]
    schema = {"schemaName": name, "enableColumnBasedNullHandling": True, "primaryKeyColumns": ["id"], "dimensionFieldSpecs": fields}
    server.post("/schemas", json.dumps(schema), database)
    server.post("/tables", json.dumps({"tableName": name, "tableType": "REALTIME", "upsertConfig": {"mode": "FULL"}}), database)
    assert json.loads(server.post(f"/ingest/{name}", json.dumps(rows), database)) == {"accepted": len(rows), "rejected": 0}


def fill(server: Server) -> None:
    create(
        server,
        "customers",
        {"id": "INT", "name": "STRING", "vip": "BOOLEAN", "credit": "BIG_DECIMAL", "score": "FLOAT", "visits": "LONG",
         "joined": "TIMESTAMP", "profile": "JSON", "tags": "STRING[]", "token": "BYTES"},
        [
            {"id": 1, "name": "Ana O'Neil", "vip": True, "credit": "19.99", "score": 0.5, "visits": 2**53 + 1,
             "joined": "2024-03-09 07:05:00.123", "profile": {"city": "Porto"}, "tags": ["a", "b"], "token": "cafe"},
            {"id": 2, "name": "Bø", "vip": False},
            {"id": 3},
        ],
    )
    create(
        server,
        "orders",
        {"id": "LONG", "customer_id": "INT", "status": "STRING", "amount": "DOUBLE", "placed_at": "TIMESTAMP",
         "timestamp": "LONG", "placed_s": "LONG", "date": "STRING"},
        [
            {"id": o.id, "customer_id": o.customer, "status": o.status, "amount": o.amount, "placed_at": o.millis,
             "timestamp": o.millis, "placed_s": o.millis // 1000, "date": f"{o.placed:%Y-%m-%d}"}
            for o in ORDERS
        ],
    )
    view = """CREATE VIEW totals AS SELECT c.id, c.name, count(o.id) AS orders, sum(o.amount) AS spent
              FROM customers c LEFT JOIN orders o ON o.customer_id = c.id GROUP BY c.id, c.name"""
    answer = server.post("/sql", json.dumps({"sql": view}), "default")
    assert "View totals created" in answer, answer
