"""Tables in a PostgreSQL server with its default settings."""

import signal
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from urllib.parse import urlsplit

import tpch
from model import Source, Workspace
from server import Server, answers, find_program, free_port
from shapes import SERVER_TYPES, Shape

# The port admits only one user, who in a source can read and nothing more.
ACCESS = "local all admin trust\nhost bench bench 127.0.0.1/32 trust\n"


def program(name: str) -> Path:
    newest_first = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    return find_program(name, "postgresql", *newest_first)


def psql(url: str, *statements: str) -> list[str]:
    options = ["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1"]
    return [str(program("psql")), *options, *(f"--command={sql}" for sql in statements), url]


def start(workspace: Workspace, server: Server) -> tuple[str, int]:
    """Gives the administrator's connection string, and the port."""
    if not server.loaded.exists():
        print(f"making {server.folder.name}", file=sys.stderr)
        settings = ["--username=admin", "--encoding=UTF8", "--locale=C", "--auth=reject"]
        server.initialise([program("initdb"), *settings, server.data])
        (server.data / "pg_hba.conf").write_text(ACCESS)

    sockets = workspace.cleanup.enter_context(server.socket_folder())
    port = free_port()
    admin = f"user=admin host='{sockets}' port={port}"
    workspace.cleanup.enter_context(
        server.running(
            [program("postgres"), f"-D{server.data}", "-h127.0.0.1", f"-p{port}", f"-k{sockets}"],
            is_ready=lambda: answers(psql(f"{admin} dbname=postgres", "SELECT 1")),
            stop=signal.SIGINT,  # SIGTERM would wait for clients
        )
    )
    return admin, port


@cache
def source_server(workspace: Workspace) -> tuple[str, str]:
    """Gives the administrator's connection string, and the reader's URL."""
    server = Server(workspace.folder / f"postgres-{workspace.scale:g}", "postgres")
    admin, port = start(workspace, server)
    if not server.loaded.exists():
        create = psql(f"{admin} dbname=postgres", "CREATE DATABASE bench", "CREATE USER bench")
        subprocess.check_call(create)
        server.loaded.touch()
    url = f"postgres://bench@127.0.0.1:{port}/bench"
    version = subprocess.check_output(psql(url, "SHOW server_version"), text=True)
    workspace.server_versions.append(f"PostgreSQL {version.split()[0]}")
    return f"{admin} dbname=bench", url


def source(
    workspace: Workspace, table: str, columns: str, options: str, feed: Callable[[list[str]], None]
) -> Source:
    """Makes the table unless it is there. `feed` runs a command with the rows as its input."""
    admin, url = source_server(workspace)
    if not answers(psql(url, f"SELECT FROM {table} LIMIT 0")):
        print(f"making {table} in PostgreSQL", file=sys.stderr)
        create = ("BEGIN", f"CREATE TABLE {table} ({columns})", f"GRANT SELECT ON {table} TO bench")
        # Frozen, or the first contender would pay for setting hint bits.
        copy = f"COPY {table} FROM STDIN ({options}, FREEZE)"
        feed(psql(admin, *create, copy, "COMMIT", f"VACUUM ANALYZE {table}", "CHECKPOINT"))
    # Counting what no index holds reads the table, and so warms the cache.
    rows = subprocess.check_output(psql(url, f"SELECT count(ctid) FROM {table}"))
    return Source("postgres", url, table, int(rows))


def lineitem(workspace: Workspace) -> Source:
    feed = partial(tpch.pipe_to, scale=workspace.scale)
    return source(workspace, "lineitem", tpch.COLUMNS, "FORMAT csv, HEADER", feed)


def shaped(shape: Shape) -> Callable[[Workspace], Source]:
    def make(workspace: Workspace) -> Source:
        feed = partial(shape.pipe_to, scale=workspace.scale)
        return source(workspace, shape.table, shape.columns_with(SERVER_TYPES), "FORMAT text", feed)

    return make


def lineitem_by_odbc(workspace: Workspace) -> Source:
    source = lineitem(workspace)
    server = f"Server=127.0.0.1;Port={urlsplit(source.location).port};Database=bench;UID=bench"
    return replace(source, location=f"odbc:Driver=PostgreSQL Unicode;{server}")
