"""Tables in a MariaDB server."""

import os
import pwd
import signal
import subprocess
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import tpch
from model import Source, Workspace
from server import Server, answers, find_program, free_port
from shapes import SERVER_TYPES, Shape

# The port admits only a user who can read and nothing more.
CREATE = """
    CREATE DATABASE bench CHARACTER SET utf8mb4;
    CREATE USER bench@'127.0.0.1';
    GRANT SELECT ON bench.* TO bench@'127.0.0.1';
"""
CSV = """FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"' IGNORE 1 LINES"""


def program(name: str) -> list[str]:
    # Without --no-defaults it would take the folders and sockets of the system's own server.
    return [str(find_program(name, "mariadb-server", Path("/usr/sbin"))), "--no-defaults"]


def start(workspace: Workspace, server: Server) -> tuple[list[str], int]:
    """Gives the administrator's client, which takes SQL as its next argument, and the port."""
    admin = pwd.getpwuid(os.geteuid()).pw_name
    shared = [f"--datadir={server.data}", "--skip-name-resolve"]
    if not server.loaded.exists():
        print(f"making {server.folder.name}", file=sys.stderr)
        accounts = ["--skip-test-db", f"--auth-root-socket-user={admin}"]
        server.initialise([*program("mariadb-install-db"), *shared, *accounts])

    socket = f"--socket={workspace.cleanup.enter_context(server.socket_folder()) / 'socket'}"
    port = free_port()
    client = [*program("mariadb"), socket, f"--user={admin}", "--local-infile", "-BN", "-e"]
    # InnoDB reads past the system's cache, so only a pool that holds the table is a warm one.
    pool = f"--innodb-buffer-pool-size={max(128, round(1536 * workspace.scale))}M"
    listen = ["--bind-address=127.0.0.1", f"--port={port}", socket]
    workspace.cleanup.enter_context(
        server.running(
            [*program("mariadbd"), *shared, *listen, pool],
            is_ready=lambda: answers([*client, "SELECT 1"]),
            stop=signal.SIGTERM,
        )
    )
    version = subprocess.check_output([*client, "SELECT version()"], text=True)
    workspace.server_versions.append(f"MariaDB {version.partition('-')[0]}")
    return client, port


@cache
def source_server(workspace: Workspace) -> tuple[list[str], int]:
    server = Server(workspace.folder / f"mariadb-{workspace.scale:g}", "mysql")
    client, port = start(workspace, server)
    if not server.loaded.exists():
        subprocess.check_call([*client, CREATE])
        server.loaded.touch()
    return client, port


def source(
    workspace: Workspace, table: str, columns: str, options: str, feed: Callable[[list[str]], None]
) -> Source:
    """Makes the table unless it is there. `feed` runs a command with the rows as its input."""
    client, port = source_server(workspace)
    if not answers([*client, f"SELECT 1 FROM bench.{table} LIMIT 0"]):
        print(f"making {table} in MariaDB", file=sys.stderr)
        # Renamed when whole, so that an interrupted load is never taken for the data.
        load = f"""USE bench; CREATE OR REPLACE TABLE loading ({columns});
            LOAD DATA LOCAL INFILE '/dev/stdin' INTO TABLE loading
            CHARACTER SET utf8mb4 {options}"""
        feed([*client, load])
        finish = f"USE bench; RENAME TABLE loading TO {table}; ANALYZE TABLE {table}"
        subprocess.check_output([*client, finish])
    # Counting reads the whole table, and so fills the pool.
    rows = subprocess.check_output([*client, f"SELECT count(*) FROM bench.{table}"])
    return Source("mysql", f"mysql://bench@127.0.0.1:{port}/bench", table, int(rows))


def lineitem(workspace: Workspace) -> Source:
    feed = partial(tpch.pipe_to, scale=workspace.scale)
    return source(workspace, "lineitem", tpch.COLUMNS, CSV, feed)


def shaped(shape: Shape) -> Callable[[Workspace], Source]:
    def make(workspace: Workspace) -> Source:
        columns = shape.columns_with(SERVER_TYPES | {"TIMESTAMP": "DATETIME"})
        feed = partial(shape.pipe_to, scale=workspace.scale)
        return source(workspace, shape.table, columns, "", feed)

    return make
