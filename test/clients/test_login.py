"""pinotdb and SQLAlchemy, on a server that has credentials."""

import pinotdb
import pytest
import sqlalchemy

from shop import Server


@pytest.mark.parametrize(("name", "secret"), [("ana", "sesame"), ("dashboard", "0123456789abcdef")])
def test_dbapi(guarded_server: Server, name: str, secret: str) -> None:
    with guarded_server.connect(username=name, password=secret) as cursor:
        assert cursor.execute("SELECT count(*) FROM orders").fetchall() == [[24]]
        with pytest.raises(pinotdb.exceptions.Error, match="needs the admin role"):
            cursor.execute("DROP VIEW totals")


def test_a_wrong_password_is_named(guarded_server: Server) -> None:
    with guarded_server.connect(username="ana", password="wrong") as cursor, pytest.raises(pinotdb.exceptions.Error, match="not valid"):
        cursor.execute("SELECT 1")


def test_sqlalchemy_logs_in_to_both_addresses(guarded_server: Server) -> None:
    engine = sqlalchemy.create_engine(guarded_server.sqlalchemy_url().replace("pinot://", "pinot://ana:sesame@"))
    assert "orders" in sqlalchemy.inspect(engine).get_table_names()
    with engine.connect() as connection:
        assert connection.scalar(sqlalchemy.text("SELECT count(*) FROM orders")) == 24
    engine.dispose()
