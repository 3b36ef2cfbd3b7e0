"""Databases that lineitem is loaded into. Each server is a new one, apart from the source's."""

import sqlite3
import subprocess
from contextlib import closing
from functools import cache

import mariadb_source as mariadb
import postgres_source as postgres
from model import Target, Workspace
from server import Server

POSTGRES_DROP = "DROP SCHEMA IF EXISTS public CASCADE; CREATE SCHEMA public"
MARIADB_DROP = "DROP DATABASE bench; CREATE DATABASE bench CHARACTER SET utf8mb4"
MARIADB_FACTS = """
    SET @rows = (SELECT count(*) FROM lineitem);
    SELECT @rows, file_size FROM information_schema.innodb_sys_tablespaces
    WHERE name = 'bench/lineitem'
"""


def in_sqlite(workspace: Workspace) -> Target:
    file = workspace.folder / "out" / "target.db"

    def execute(sql: str) -> None:
        with closing(sqlite3.connect(file)) as db:
            db.executescript(sql)

    def measure() -> tuple[int, int]:
        with closing(sqlite3.connect(file)) as db:
            [(rows,)] = db.execute("SELECT count(*) FROM lineitem")
        return rows, file.stat().st_size

    return Target("sqlite", str(file), execute, lambda: file.unlink(missing_ok=True), measure)


@cache
def in_postgres(workspace: Workspace) -> Target:
    admin, port = postgres.start(
        workspace, Server(workspace.folder / "postgres-target", "postgres")
    )
    create = ("CREATE USER bench", "CREATE DATABASE bench OWNER bench")
    subprocess.check_call(postgres.psql(f"{admin} dbname=postgres", *create))
    url = f"postgres://bench@127.0.0.1:{port}/bench"

    def execute(sql: str) -> str:
        quiet = "SET client_min_messages = warning"
        return subprocess.check_output(postgres.psql(url, quiet, sql), text=True)

    def empty() -> None:
        execute(POSTGRES_DROP)
        subprocess.check_call(postgres.psql(f"{admin} dbname=postgres", "CHECKPOINT"))

    def measure() -> tuple[int, int]:
        facts = execute("SELECT count(*), pg_total_relation_size('lineitem') FROM lineitem")
        rows, size = map(int, facts.split("|"))
        return rows, size

    return Target("postgres", url, execute, empty, measure)


@cache
def in_mariadb(workspace: Workspace) -> Target:
    client, port = mariadb.start(workspace, Server(workspace.folder / "mariadb-target", "mysql"))
    user = "bench@'127.0.0.1'"
    create = f"CREATE DATABASE bench; CREATE USER {user}; GRANT ALL ON bench.* TO {user}"
    subprocess.check_call([*client, create])

    def execute(sql: str) -> str:
        return subprocess.check_output([*client, sql, "bench"], text=True)

    def measure() -> tuple[int, int]:
        rows, size = map(int, execute(MARIADB_FACTS).split())
        return rows, size

    url = f"mysql://bench@127.0.0.1:{port}/bench"
    return Target("mysql", url, execute, lambda: execute(MARIADB_DROP), measure)
