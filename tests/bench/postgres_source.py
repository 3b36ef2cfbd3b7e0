"""lineitem in a PostgreSQL server with its default settings."""

import signal
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import tpch
from model import Source, Workspace
from server import Server, answers, find_program, free_port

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
def lineitem(workspace: Workspace) -> Source:
    server = Server(workspace.folder / f"postgres-{workspace.scale:g}", "postgres")
    admin, port = start(workspace, server)
    if not server.loaded.exists():
        load(admin, workspace.scale)
        server.loaded.touch()

    url = f"postgres://bench@127.0.0.1:{port}/bench"
    # Counting a column that no index holds reads the table, and so warms the cache.
    facts = psql(url, "SELECT count(l_comment) FROM lineitem", "SHOW server_version")
    rows, version = subprocess.check_output(facts, text=True).splitlines()
    workspace.server_versions.append(f"PostgreSQL {version.split()[0]}")
    return Source("postgres", url, "lineitem", int(rows))


def lineitem_by_odbc(workspace: Workspace) -> Source:
    source = lineitem(workspace)
    server = f"Server=127.0.0.1;Port={urlsplit(source.location).port};Database=bench;UID=bench"
    return replace(source, location=f"odbc:Driver=PostgreSQL Unicode;{server}")


def load(admin: str, scale: float) -> None:
    create = psql(f"{admin} dbname=postgres", "CREATE DATABASE bench", "CREATE USER bench")
    subprocess.check_call(create)
    fill = psql(
        f"{admin} dbname=bench",
        "BEGIN",
        f"CREATE TABLE lineitem ({tpch.COLUMNS})",
        # Frozen, or the first contender would pay for setting hint bits.
        "COPY lineitem FROM STDIN (FORMAT csv, HEADER, FREEZE)",
        "GRANT SELECT ON lineitem TO bench",
        "COMMIT",
        "VACUUM ANALYZE lineitem",
        "CHECKPOINT",
    )
    with tpch.lineitem_csv(scale) as lines:
        subprocess.check_call(fill, stdin=lines)
