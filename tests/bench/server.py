"""Runs a database server of the benchmark's own, on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from model import BenchError

Command = Sequence[str | Path]
START_SECONDS = 120


def find_program(name: str, package: str, *folders: Path) -> Path:
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), *os.get_exec_path()]))
    if not found:
        raise BenchError(f"{name} is not installed; Debian has it in the package {package}")
    return Path(found).resolve()


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class Server:
    """A data folder that is kept between runs, and the account that works in it."""

    def __init__(self, folder: Path, account_under_root: str) -> None:
        self.folder = folder
        self.data = folder / "data"
        self.log = folder / "server.log"
        self.loaded = folder / "loaded"
        self.account = account_under_root if os.geteuid() == 0 else None
        # What an interrupted load left is worth nothing.
        if folder.exists() and not self.loaded.exists():
            shutil.rmtree(folder)
        folder.mkdir(exist_ok=True)
        self.hand_over(folder)
        if subprocess.call(["test", "-w", folder], **self.as_owner()):
            raise BenchError(
                f"the user {self.account or os.geteuid()} can't reach {folder}; "
                "set APPORTION_BENCH_DIR to a folder that it can, such as one in /var/tmp"
            )

    def hand_over(self, folder: Path) -> None:
        if self.account:
            shutil.chown(folder, self.account)

    def as_owner(self) -> dict[str, Any]:
        switch: dict[str, Any] = {"user": self.account, "group": self.account, "extra_groups": []}
        return {"cwd": "/", **(switch if self.account else {})}

    def initialise(self, command: Command) -> None:
        with self.log.open("w") as log:
            if subprocess.call(command, stdout=log, stderr=log, **self.as_owner()):
                raise BenchError(f"{command[0]} failed; see {self.log}")

    @contextmanager
    def socket_folder(self) -> Iterator[Path]:
        """Private, because it admits the administrator, and short, as a socket's path must be."""
        with tempfile.TemporaryDirectory() as name:
            self.hand_over(Path(name))
            yield Path(name)

    @contextmanager
    def running(
        self, command: Command, is_ready: Callable[[], bool], stop: signal.Signals
    ) -> Iterator[None]:
        with self.log.open("w") as log:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.as_owner()
            )
        try:
            deadline = time.monotonic() + START_SECONDS
            while not is_ready():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise BenchError(f"{command[0]} did not start; see {self.log}")
                time.sleep(0.1)
            yield
        finally:
            process.send_signal(stop)
            process.wait()


def answers(command: Command) -> bool:
    return subprocess.run(command, capture_output=True, check=False).returncode == 0
