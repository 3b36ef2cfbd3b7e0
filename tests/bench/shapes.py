"""Tables unlike lineitem, to show whether speed holds on data that nothing was tuned for."""

import json
import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from uuid import UUID

from model import BenchError

Row = Sequence[int | float | str | None]

WORDS = [
    "".join(Random(seed).choices("aaabcdeeeefghiiklmnnooprrssttuüé", k=2 + seed % 9))
    for seed in range(5000)
]
EVENT_COLUMNS = "happened_at TIMESTAMP, account INTEGER, amount REAL, note TEXT"
SPARSE_TYPES = ["INTEGER", "REAL", "TEXT", "INTEGER"] * 50


@dataclass(frozen=True)
class Shape:
    name: str
    # At scale 1: enough to keep DuckDB busy for one to three seconds on two cores.
    # DuckDB gives each thread 122,880 rows, so a shorter table would leave it a core short.
    rows: int
    columns: str
    row: Callable[[Random, int], Row]
    # An integer column, by which ConnectorX divides its work.
    partition_on: str = "id"

    @property
    def table(self) -> str:
        return self.name.replace("-", "_")

    def rows_at(self, scale: float) -> Iterator[Row]:
        random = Random(self.name)
        return (self.row(random, number) for number in range(max(1, round(self.rows * scale))))

    def columns_with(self, types: dict[str, str]) -> str:
        """The columns, with a server's names for SQLite's types."""
        return re.sub("|".join(types), lambda match: types[match[0]], self.columns)

    def pipe_to(self, command: list[str], scale: float) -> None:
        """As tab-separated text. No value has a tab, a backslash or a line break."""
        with subprocess.Popen(command, stdin=subprocess.PIPE, encoding="utf-8") as loader:
            assert loader.stdin
            for row in self.rows_at(scale):
                cells = ("\\N" if cell is None else str(cell) for cell in row)
                loader.stdin.write("\t".join(cells) + "\n")
        if loader.returncode:
            raise BenchError(f"the table {self.table} could not be loaded")


def words(random: Random, most: int) -> str:
    return " ".join(random.choices(WORDS, k=random.randint(1, most)))


def event(random: Random, number: int) -> Row:
    moment = datetime.fromisoformat("2020-01-01") + timedelta(seconds=number * 37)
    return str(moment), random.getrandbits(17), round(random.random() * 1000, 2), words(random, 4)


def narrow(random: Random, number: int) -> Row:
    return number, random.getrandbits(4), random.getrandbits(16), random.getrandbits(40)


def sparse(random: Random, number: int) -> Row:
    cells: list[int | float | str | None] = [None] * len(SPARSE_TYPES)
    for column in random.sample(range(1, len(cells)), 10):
        match SPARSE_TYPES[column]:
            case "INTEGER":
                cells[column] = random.getrandbits(20)
            case "REAL":
                cells[column] = random.random()
            case _:
                cells[column] = words(random, 3)
    return number, *cells[1:]


def document(random: Random, number: int) -> Row:
    items = [{"id": random.getrandbits(30), "name": words(random, 5)} for _ in range(5)]
    return number, words(random, 200), json.dumps({"items": items}, ensure_ascii=False)


def uuid_key(random: Random, number: int) -> Row:
    return str(UUID(int=random.getrandbits(128), version=4)), *event(random, number)


def skewed_key(random: Random, number: int) -> Row:
    # Nineteen rows in twenty lie in the first thousandth of the key's range.
    key = number if number % 20 else 10**9 + number * 1000
    return key, *event(random, number)


KEY = "id INTEGER PRIMARY KEY"
TEXT_KEY = "TEXT NOT NULL PRIMARY KEY"
SERVER_TYPES = {"INTEGER": "BIGINT", "REAL": "DOUBLE PRECISION", TEXT_KEY: "UUID PRIMARY KEY"}
SPARSE_COLUMNS = ", ".join(f"c{n} {kind}" for n, kind in enumerate(SPARSE_TYPES) if n)
SHAPES = [
    Shape("narrow", 6_000_000, f"{KEY}, small INTEGER, medium INTEGER, large INTEGER", narrow),
    Shape("sparse", 250_000, f"{KEY}, {SPARSE_COLUMNS}", sparse),
    Shape("text", 250_000, f"{KEY}, body TEXT, attributes JSON", document),
    Shape("uuid-key", 2_500_000, f"id {TEXT_KEY}, {EVENT_COLUMNS}", uuid_key, "account"),
    Shape("skewed-key", 2_500_000, f"{KEY}, {EVENT_COLUMNS}", skewed_key),
    Shape("no-key", 3_000_000, EVENT_COLUMNS, event, "account"),
]
SMALL = Shape("small", 1000, f"{KEY}, {EVENT_COLUMNS}", skewed_key)
