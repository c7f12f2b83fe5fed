"""What tests in several folders share: the Python behind the program, and a PostgreSQL server."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

os.environ["CATENC_PYTHON"] = sys.executable


def pytest_collection_modifyitems(items):
    """One worker runs those that need PostgreSQL, so that few servers start."""
    for item in items:
        if "postgres_server" in item.fixturenames and not item.get_closest_marker("xdist_group"):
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
