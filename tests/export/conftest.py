import contextlib
import os
import shutil
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import duckdb
import psycopg
import pytest


def pytest_collection_modifyitems(items):
    """One worker runs all that need PostgreSQL, so that one server starts."""
    for item in items:
        if "postgres_server" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("postgres"))


@pytest.fixture(scope="session")
def postgres_server():
    """A server of the tests' own, which listens only on a socket in its folder."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    programs = Path(found).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *words):
            command = [programs / program, "-D", f"{folder}/data", *words]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "tests", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        options = f"-k {folder} -p 5432 -c listen_addresses= -c fsync=off -c jit=off"
        run("pg_ctl", "-o", options, "-l", f"{folder}/log", "-w", "start")
        try:
            yield {"PGHOST": folder, "PGPORT": "5432", "PGUSER": "tests", "PGDATABASE": "postgres"}
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture
def postgres(postgres_server, monkeypatch):
    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)
    for name, value in postgres_server.items():
        monkeypatch.setenv(name, value)


class Database:
    """An empty database, under settings that would trip a careless script."""

    def __init__(self, dialect):
        self.dialect = dialect
        if dialect == "sqlite":
            self.connection, self.error = sqlite3.connect(":memory:"), sqlite3.Error
        elif dialect == "duckdb":
            self.connection, self.error = duckdb.connect(), duckdb.Error
            self.run("SET TimeZone = 'Asia/Kolkata'")
        else:
            self.connection, self.error = psycopg.connect(autocommit=True), psycopg.Error
            self.run("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
            self.run("SET TimeZone = 'Asia/Kolkata'; SET DateStyle = 'German'")
            self.run("SET standard_conforming_strings = off")

    def run(self, script):
        getattr(self.connection, "executescript", self.connection.execute)(script)

    def insert(self, table, rows):
        """Through the driver's parameters, and so with none of the export's quoting."""
        mark = "%s" if self.dialect == "postgres" else "?"
        table = table.replace("%", "%%") if self.dialect == "postgres" else table
        marks = ", ".join([f"({', '.join([mark] * len(rows[0]))})"] * len(rows))
        values = [value for row in rows for value in row]
        self.connection.execute(f"INSERT INTO {table} VALUES {marks}", values)

    def query(self, text):
        found = self.connection.execute(text)
        return [column[0] for column in found.description], found.fetchall()


@pytest.fixture(params=["duckdb", "postgres", "sqlite"])
def database(request, postgres):
    opened = Database(request.param)
    with contextlib.closing(opened.connection):
        yield opened
