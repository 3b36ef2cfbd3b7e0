"""What the benchmark talks about: data and no I/O."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

# By the files' ending.
Format = Literal["parquet", "csv", "csv.gz", "csv.zst", "tsv", "jsonl"]
Metric = Literal["wall", "cpu", "peak", "size"]
# Seconds for wall and cpu, MB for peak and size. Less is better in each.
Figures = dict[Metric, float]


class BenchError(Exception):
    """A failure that its message explains, so it needs no traceback."""


@dataclass(frozen=True, eq=False)
class Workspace:
    folder: Path
    scale: float
    binary: Path
    # examples/job_file.rs, which does the same work through the library.
    library_example: Path
    # Stops the servers when the benchmark ends.
    cleanup: ExitStack
    server_versions: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Source:
    """A table that is ready to be read, with a warm cache."""

    engine: str
    location: str
    table: str
    rows: int


@dataclass(frozen=True)
class Target:
    """A database that a table is loaded into."""

    engine: str
    location: str
    execute: Callable[[str], object]
    empty: Callable[[], object]
    # The rows and bytes of the loaded table.
    measure: Callable[[], tuple[int, int]]


@dataclass(frozen=True)
class Task:
    """What every contender of a scenario is asked to do."""

    workspace: Workspace
    source: Source
    format: Format
    out: Path
    target: Target | None


@dataclass(frozen=True)
class Contender:
    name: str
    # Called outside the timing, so it may prepare what the command needs.
    command: Callable[[Task], list[str]]
    # A floor is a yardstick, such as what the source alone costs. Its output is not checked, and
    # only a goal that names it counts against it.
    is_floor: bool = False
    only_plans: bool = False


@dataclass(frozen=True)
class Ratio:
    """The goal that a peer's figure is at least so many times the product's."""

    metric: Metric
    at_least: float
    # The fastest peer, if none is named.
    against: Contender | None = None


@dataclass(frozen=True)
class Limit:
    """The goal that the product's figure stays under a fixed one."""

    metric: Metric
    under: float


@dataclass(frozen=True)
class Scenario:
    name: str
    source: Callable[[Workspace], Source]
    product: Contender
    peers: Sequence[Contender]
    goals: Sequence[Ratio | Limit]
    format: Format = "parquet"
    # Without one, files are written.
    target: Callable[[Workspace], Target] | None = None


@dataclass(frozen=True)
class Result:
    scenario: Scenario
    # Medians by contender, or None for one that failed.
    figures: dict[Contender, Figures | None]
    # The product's twin among them.
    library: Contender
