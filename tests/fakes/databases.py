"""Not fakes: real PostgreSQL and MariaDB servers on loopback ports, and SQLite and DuckDB files.

Each database comes with a role that may do anything, so that only the bot's own guards keep it safe.
"""

import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
import uuid
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb
import psycopg
import pymysql
import pytest

from tests.fakes.loopback import free_port

PASSWORD = "marked-p@ss/w0rd"
_IS_ROOT = os.geteuid() == 0


@dataclass
class Database:
    url: str
    """As the sources file has it, with ${TEST_PASSWORD}."""
    connect: object

    def run(self, *statements):
        """Returns the rows of the last."""
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else []


class _Server:
    def __init__(self):
        # Root may not run PostgreSQL, and pytest's own folders are closed to other users.
        self.folder = Path(tempfile.mkdtemp(prefix="threadsheet-db-"))
        self.port, self.process = free_port(), None

    def _wait(self):
        for _ in range(3000):
            try:
                return self._connect().close()
            except (psycopg.OperationalError, pymysql.OperationalError):
                assert self.process.poll() is None, "The database server ended as it started"
                time.sleep(0.02)
        raise TimeoutError("The database server did not start")

    def stop(self):
        self.process.send_signal(self.stopping)
        self.process.wait()

    def close(self):
        if self.process:
            self.stop()
        shutil.rmtree(self.folder)


class PostgreSQL(_Server):
    stopping = signal.SIGQUIT

    def create(self):
        found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        if not found:
            pytest.skip("PostgreSQL is not installed")
        self._programs, self._user = Path(found).resolve().parent, "nobody" if _IS_ROOT else None
        (self.folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self.folder, self._user)
            shutil.chown(self.folder / "password", self._user)
        command = [self._programs / "initdb", "-D", "data", "-U", "owner", "--pwfile", "password", "-A", "md5"]
        command += ["--no-sync", "--no-locale", "-E", "UTF8"]
        subprocess.run(command, check=True, capture_output=True, cwd=self.folder, user=self._user)

    def start(self):
        command = [self._programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F"]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd=self.folder, user=self._user)
        self._wait()

    def _connect(self):
        return psycopg.connect(
            host="127.0.0.1", port=self.port, user="owner", password=PASSWORD, dbname="postgres", autocommit=True
        )

    def new_database(self):
        """Empties the one that there is, which is far quicker than making another."""
        database = Database(f"postgresql://owner:${{TEST_PASSWORD}}@127.0.0.1:{self.port}/postgres", self._connect)
        database.run("drop schema public cascade", "create schema public", "grant usage on schema public to public")
        return database


class MariaDB(_Server):
    stopping = signal.SIGKILL

    def create(self):
        self._program = shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")
        if not (self._program and shutil.which("mariadb-install-db")):
            pytest.skip("MariaDB is not installed")
        self._options = ["--no-defaults", f"--datadir={self.folder}/data", *(["--user=root"] if _IS_ROOT else [])]
        self._options += ["--innodb-log-file-size=4M", "--innodb-flush-method=nosync", "--debug-no-sync"]
        self._options += ["--innodb-buffer-pool-size=16M", f"--tmpdir={self.folder}"]
        command = ["mariadb-install-db", *self._options, "--skip-test-db", "--auth-root-authentication-method=normal"]
        subprocess.run(command, check=True, capture_output=True)

    def start(self):
        command = [self._program, *self._options, "--bind-address=127.0.0.1", f"--port={self.port}"]
        command += [f"--socket={self.folder}/socket", "--character-set-server=utf8mb4", "--skip-name-resolve"]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        self._wait()

    def _connect(self, name=None):
        return pymysql.connect(unix_socket=f"{self.folder}/socket", user="root", database=name, autocommit=True)

    def new_database(self):
        name = f"shop_{uuid.uuid4().hex[:8]}"
        grant = f"grant all on *.* to owner@'127.0.0.1' identified by '{PASSWORD}'"
        Database("", self._connect).run(f"create database {name}", grant)
        return Database(f"mysql://owner:${{TEST_PASSWORD}}@127.0.0.1:{self.port}/{name}", lambda: self._connect(name))


@contextmanager
def running(server):
    try:
        server.create()
        server.start()
        yield server
    finally:
        server.close()


def duckdb_database(path):
    return Database(f"duckdb:///{path}", lambda: duckdb.connect(path))


def sqlite_database(path):
    return Database(f"sqlite:///{path}", lambda: sqlite3.connect(path, isolation_level=None))
