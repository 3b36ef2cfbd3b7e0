"""apportion's own command lines."""

import shutil
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import replace

from model import Contender, Source, Task, Workspace

COMPRESSIONS = {"gz": "gzip", "zst": "zstd"}


def apportion(*options: str, name: str = "apportion") -> Contender:
    def command(task: Task) -> list[str]:
        source = [task.source.location, "--table", task.source.table]
        format, _, ending = task.format.partition(".")
        target = ["--to", str(task.out), "--format", format]
        if ending:
            target += ["--compression", COMPRESSIONS[ending]]
        if task.target:
            state = ["--state", str(task.out / "state.db")]
            target = ["--to", task.target.location, "--to-table", task.source.table, *state]
        return [str(task.workspace.binary), "run", *source, *target, *options]

    return Contender(name, command)


def apportion_in_shares(shares: int, *options: str) -> Contender:
    """Splits by rows first, into as many shares at any scale."""

    def command(task: Task) -> list[str]:
        # Rounded up to a hundred: 500,200 for twelve shares of lineitem at scale 1.
        limit = -(-task.source.rows // (shares * 100)) * 100
        return apportion("--split", f"rows:limit={limit}", *options).command(task)

    return Contender("apportion", command)


def afterwards(*verb: str, run_options: Sequence[str] = (), lose_a_file: bool = False) -> Contender:
    """Times a command on the output of a run, which is made outside the timing."""

    def command(task: Task) -> list[str]:
        subprocess.run(apportion(*run_options).command(task), check=True, capture_output=True)
        if lose_a_file:
            min(task.out.glob("part-*")).unlink()
        return [str(task.workspace.binary), *verb, str(task.out)]

    return Contender(f"apportion {' '.join(verb)}", command)


def apportion_on(source: Callable[[Workspace], Source], name: str) -> Contender:
    """The same job on other data, as a yardstick."""

    def command(task: Task) -> list[str]:
        return apportion().command(replace(task, source=source(task.workspace)))

    return Contender(name, command, is_floor=True)


def planning(*options: str) -> Contender:
    def command(task: Task) -> list[str]:
        binary, _, *arguments = apportion(*options).command(task)
        return [binary, "plan", *arguments]

    return Contender("apportion plan", command, only_plans=True)


def through_library(product: Contender) -> Contender:
    """The same work by a program that uses the library, and takes its job from a file."""

    def command(task: Task) -> list[str]:
        binary, verb, *arguments = product.command(task)
        if verb in ("run", "plan"):
            job = task.workspace.folder / "job.toml"
            save = [binary, "plan", *arguments, "--save-job", str(job)]
            subprocess.run(save, check=True, capture_output=True)
            # Planning is timed too, so the plan that was just made must go.
            shutil.rmtree(task.out)
            task.out.mkdir()
            arguments = [str(job)]
        return [str(task.workspace.library_example), verb, *arguments]

    return replace(product, name="the library", command=command)
