"""Times apportion beside its peers and prints a Markdown table.

Exits 1 if a run fails or writes the wrong number of rows. A missed goal is only shown, because
timings depend on the machine.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from fnmatch import fnmatchcase
from pathlib import Path

import report
from measure import compare
from model import BenchError, Scenario, Workspace
from scenarios import SCENARIOS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    parser.add_argument("globs", nargs="*", metavar="SCENARIO-GLOB", help="all by default")
    parser.add_argument("--scale", type=float, default=1, help="size of the data (1)")
    parser.add_argument("--repeat", type=int, default=3, help="runs of each contender (3)")
    parser.add_argument(
        "--binary", type=Path, metavar="PATH", help="time this and examples/job_file beside it"
    )
    parser.add_argument("--only-product", action="store_true", help="leave the peers out")
    parser.add_argument("--list", action="store_true", help="name the scenarios and stop")
    arguments = parser.parse_args()
    if arguments.scale <= 0 or arguments.repeat <= 0:
        parser.error("--scale and --repeat must be above 0")
    if arguments.binary and not os.access(arguments.binary, os.X_OK):
        parser.error(f"{arguments.binary} is not an executable file")
    for glob in arguments.globs:
        if not matching([glob]):
            parser.error(f"no scenario matches {glob}; --list names them")
    return arguments


def matching(globs: list[str]) -> list[Scenario]:
    return [s for s in SCENARIOS if any(fnmatchcase(s.name, glob) for glob in globs)]


def build() -> Path:
    # Cargo says where the binary is, since its configuration can move the target folder.
    targets = ["--bin=apportion", "--example=job_file"]
    messages = subprocess.check_output(
        ["cargo", "build", "--release", *targets, "--message-format=json-render-diagnostics"],
        cwd=Path(__file__).parents[2],
    )
    built = (json.loads(line).get("executable") for line in messages.splitlines())
    return next(Path(path) for path in built if path and Path(path).name == "apportion")


def main() -> int:
    arguments = parse_arguments()
    scenarios = matching(arguments.globs or ["*"])
    if arguments.list:
        print("\n".join(scenario.name for scenario in scenarios))
        return 0

    folder = Path(os.environ["APPORTION_BENCH_DIR"]).resolve()
    binary = (arguments.binary or build()).resolve()
    # Handled like Ctrl-C, so that the servers are stopped.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as cleanup:
        example = binary.parent / "examples" / "job_file"
        workspace = Workspace(folder, arguments.scale, binary, example, cleanup)
        results = [
            compare(s, workspace, arguments.repeat, arguments.only_product) for s in scenarios
        ]
    print(report.table(results), report.conditions(workspace, arguments.repeat), sep="\n\n")
    return int(any(None in result.figures.values() for result in results))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
