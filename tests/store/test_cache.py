from contextlib import closing
from pathlib import Path

from exporter.model.units import MIB
from exporter.store import database, memory
from exporter.store.migrate import Migrations

STATE = "SELECT sum(memory_usage_bytes), current_setting('memory_limit') FROM duckdb_memory()"


def test_an_idle_file_gives_back_its_cache_and_keeps_its_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "CACHE_SECONDS", -1)
    monkeypatch.setattr(memory, "IDLE_MIB", 4)
    schema = "CREATE TABLE numbers (n UBIGINT);"
    with closing(database.Database(tmp_path / "n.duckdb", 128, schema, Migrations([]))) as file:
        with file.writing() as connection:
            connection.execute("INSERT INTO numbers SELECT hash(range) FROM range(1_000_000)")
        file.compress()
        with file.reading() as connection:
            before = connection.execute("SELECT bit_xor(n) FROM numbers").fetchall()
            with file.reading():
                pass  # Another user leaves, while this one goes on.
            assert connection.execute(STATE).fetchall()[0][0] > 7 * MIB
        with file.reading() as connection:
            [(used, limit)] = connection.execute(STATE).fetchall()
            assert (used <= 4 * MIB, limit) == (True, "128.0 MiB")
            assert connection.execute("SELECT bit_xor(n) FROM numbers").fetchall() == before


def test_an_idle_file_is_opened_anew_with_its_rows_and_its_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "CACHE_SECONDS", -1)
    monkeypatch.setattr(database, "OPEN_SECONDS", -1)
    schema = "CREATE TABLE numbers (n INT);"
    with closing(database.Database(tmp_path / "n.duckdb", 128, schema, Migrations([]))) as file:
        with file.writing() as connection:
            connection.execute("INSERT INTO numbers VALUES (7); SET memory_limit = '200MiB'")
        assert not (tmp_path / "n.duckdb.wal").exists()
        with file.reading() as connection:
            assert connection.execute("FROM numbers").fetchall() == [(7,)]
            assert connection.execute(STATE).fetchall()[0][1] == "200.0 MiB"


def test_a_store_with_no_file_spills_privately_and_removes_it():
    schema = "CREATE TABLE numbers (n UBIGINT);"
    with closing(database.Database(None, 32, schema, Migrations([]), threads=1)) as store:
        with store.writing() as connection:
            connection.execute("INSERT INTO numbers SELECT hash(range) FROM range(6_000_000)")
            [(file,), *_] = connection.execute(
                "SELECT path FROM duckdb_temporary_files()"
            ).fetchall()
        folder = Path(file).parent
        assert folder.parent.stat().st_mode & 0o777 == 0o700
    assert not folder.exists()
