"""Fixtures that run a test on SQLite and on a real PostgreSQL."""

import glob
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from app.db.store import Records
from app.settings import Settings
from tests.support import free_port, wait_until


def find_program(name, *folders):
    """CI installs these programs, so there a missing one is a failure."""
    path = os.pathsep.join([os.environ["PATH"], *folders])
    if found := shutil.which(name, path=path):
        return Path(found).resolve()
    if os.environ.get("CI"):
        pytest.fail(f"{name} is not installed.")
    pytest.skip(f"{name} is not installed.")


class Postgres:
    def __init__(self, folder):
        self.programs = find_program("initdb", *glob.glob("/usr/lib/postgresql/*/bin")).parent  # noqa: PTH207
        self.folder, self.port = folder, free_port()
        self.options = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.name == "posix" and os.geteuid() == 0:  # It refuses to run as root.
            shutil.chown(folder, "nobody")
            self.options["user"] = "nobody"
        initdb = [self.programs / "initdb", "--no-sync", "--auth=trust", "--username=eighty"]
        subprocess.run(
            [*initdb, "--encoding=UTF8", "--no-locale", "data"], check=True, **self.options
        )

    def url(self, database):
        return f"postgresql://eighty@127.0.0.1:{self.port}/{database}"

    def start(self):
        listen = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        command = [self.programs / "postgres", "-D", "data", "-F", *listen]
        self.process = subprocess.Popen(command, **self.options)
        wait_until(self._answers)

    def stop(self):
        """At once, cutting every connection."""
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def new_database(self, encoding="UTF8"):
        name = f"test_{secrets.token_hex(6)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} ENCODING {encoding!r} TEMPLATE template0")
        return self.url(name)

    def _answers(self):
        try:
            psycopg.connect(self.url("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True


@pytest.fixture(scope="session")
def postgres():
    with tempfile.TemporaryDirectory() as folder:  # Another user cannot enter pytest's own.
        server = Postgres(folder)
        server.start()
        yield server
        server.stop()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    is_sqlite = request.param == "sqlite"
    return "" if is_sqlite else request.getfixturevalue("postgres").new_database()


@pytest.fixture
def settings(database_url, tmp_path):
    return Settings(data=tmp_path / "data", database_url=database_url)


@pytest.fixture
def records(settings):
    with closing(Records(settings)) as opened:
        yield opened
