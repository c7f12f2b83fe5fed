import contextlib
import sqlite3

import duckdb
import psycopg
import pytest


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
