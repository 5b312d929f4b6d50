"""Pinot's JDBC driver, which is told only the controller's address and finds the broker itself."""

import subprocess
from pathlib import Path

from shop import BIN, Server


def run(program: str, server: Server) -> list[str]:
    url = server.controller.replace("http:", "jdbc:pinot:")
    source = Path(__file__).with_name(program)
    command = ["java", "-XX:TieredStopAtLevel=1", "-Duser.timezone=UTC", "-cp", f"{BIN}/clients/jars/*", str(source), url]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return [line.removeprefix("> ") for line in ended.stdout.splitlines() if line.startswith("> ")]


def test_logging_in(guarded_server: Server) -> None:
    assert run("JdbcLogin.java", guarded_server) == ["password: customers 24", "token: customers 24", "wrong: refused"]


def test_the_driver(server: Server) -> None:
    assert run("JdbcClient.java", server) == [
        "tables: [customers, orders, totals]",
        "columns: [id INT, name STRING, orders LONG, spent DOUBLE]",
        "values: [[1, Ana O'Neil, true, 19.99, 0.5, 9007199254740993, 2024-03-09 07:05:00.0, cafe]]",
        "nulls: [false, false, true]",
        "sum: [300]",
        "prepared: [22, 20, 18]",
        "show: [REALTIME, REALTIME, VIEW]",
        "describe: [id, name, orders, spent]",
        "failure: true",
        "multi-stage: [3]",
    ]
