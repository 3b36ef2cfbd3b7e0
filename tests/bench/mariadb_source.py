"""lineitem in a MariaDB server."""

import os
import pwd
import signal
import subprocess
import sys
from functools import cache
from pathlib import Path

import tpch
from model import Source, Workspace
from server import Server, answers, find_program, free_port

# The port admits only a user who can read and nothing more.
LOAD = f"""
    CREATE DATABASE bench CHARACTER SET utf8mb4;
    CREATE TABLE bench.lineitem ({tpch.COLUMNS});
    LOAD DATA LOCAL INFILE '/dev/stdin' INTO TABLE bench.lineitem
        FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"' IGNORE 1 LINES;
    ANALYZE TABLE bench.lineitem;
    CREATE USER bench@'127.0.0.1';
    GRANT SELECT ON bench.* TO bench@'127.0.0.1';
"""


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
def lineitem(workspace: Workspace) -> Source:
    server = Server(workspace.folder / f"mariadb-{workspace.scale:g}", "mysql")
    client, port = start(workspace, server)
    if not server.loaded.exists():
        with tpch.lineitem_csv(workspace.scale) as lines:
            subprocess.check_call([*client, LOAD], stdin=lines, stdout=subprocess.DEVNULL)
        server.loaded.touch()

    # Counting reads the whole table, and so fills the pool.
    rows = subprocess.check_output([*client, "SELECT count(*) FROM bench.lineitem"])
    return Source("mysql", f"mysql://bench@127.0.0.1:{port}/bench", "lineitem", int(rows))
