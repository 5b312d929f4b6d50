"""Runs bin/gamay on loopback with a small shop, for Pinot's own clients to query. `make test-clients` runs these tests."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pinotdb
import pytest
import sqlalchemy

from shop import BIN, Server, fill

# The clients would send even loopback requests to a proxy that the environment names.
os.environ["no_proxy"] = os.environ["NO_PROXY"] = "127.0.0.1,localhost"


@contextmanager
def serve(folder: Path, *flags: str, admin: tuple[str, str] | None = None) -> Iterator[Server]:
    command = [str(BIN / "gamay"), "serve", "--data-dir", str(folder), "--log-format", "json"]
    command += ["--listen", "127.0.0.1:0", "--broker-listen", "127.0.0.1:0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr is not None
            ready = next(line for line in map(json.loads, process.stderr) if line["msg"] == "ready")
            server = Server(controller=ready["url"], broker=ready["brokerUrl"], admin=admin)
            fill(server)
            yield server
        finally:
            process.terminate()
            _, log = process.communicate(timeout=30)
    assert process.returncode == 0 and '"level":"ERROR"' not in log, log


@pytest.fixture(scope="session")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    with serve(tmp_path_factory.mktemp("data")) as running:
        yield running


@pytest.fixture(scope="session")
def pinot_like_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    with serve(tmp_path_factory.mktemp("data"), "--pinot-defaults", "--advertise", "localhost") as running:
        yield running


@pytest.fixture(scope="session")
def guarded_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    credentials = tmp_path_factory.mktemp("secrets") / "credentials"
    # In base64, "ana:sesame" ends in padding, which the JDBC driver leaves out.
    credentials.write_text("user root admin open\nuser ana read sesame\ntoken dashboard read 0123456789abcdef\n")
    with serve(tmp_path_factory.mktemp("data"), "--credentials-file", str(credentials), admin=("root", "open")) as running:
        yield running


@pytest.fixture
def cursor(server: Server) -> Iterator[pinotdb.db.Cursor]:
    with server.connect() as cursor:  # entering a connection gives a cursor
        yield cursor


@pytest.fixture(scope="session")
def engine(server: Server) -> Iterator[sqlalchemy.Engine]:
    engine = sqlalchemy.create_engine(server.sqlalchemy_url(), pool_pre_ping=True)
    yield engine
    engine.dispose()
