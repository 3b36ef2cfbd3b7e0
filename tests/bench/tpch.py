"""TPC-H's lineitem table, the same for every engine."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from model import BenchError

ROWS_PER_SCALE = 6_000_000
KEY = "PRIMARY KEY (l_orderkey, l_linenumber)"
FIELDS = """
    l_orderkey BIGINT NOT NULL,
    l_partkey BIGINT NOT NULL,
    l_suppkey BIGINT NOT NULL,
    l_linenumber INTEGER NOT NULL,
    l_quantity DECIMAL(15,2) NOT NULL,
    l_extendedprice DECIMAL(15,2) NOT NULL,
    l_discount DECIMAL(15,2) NOT NULL,
    l_tax DECIMAL(15,2) NOT NULL,
    l_returnflag CHAR(1) NOT NULL,
    l_linestatus CHAR(1) NOT NULL,
    l_shipdate DATE NOT NULL,
    l_commitdate DATE NOT NULL,
    l_receiptdate DATE NOT NULL,
    l_shipinstruct CHAR(25) NOT NULL,
    l_shipmode CHAR(10) NOT NULL,
    l_comment VARCHAR(44) NOT NULL
"""
COLUMNS = f"{FIELDS}, {KEY}"


@contextmanager
def lineitem_csv(scale: float) -> Iterator[IO[str]]:
    """CSV with a header, in key order. It must be read to its end."""
    program = str(Path(sys.executable).with_name("tpchgen-cli"))
    command = [program, "csv", f"--scale-factor={scale}", "--tables=lineitem", "--stdout"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as generator:
        assert generator.stdout
        yield generator.stdout
    if generator.returncode:
        raise BenchError(f"tpchgen-cli ended with code {generator.returncode}")


def pipe_to(command: list[str], scale: float) -> None:
    with lineitem_csv(scale) as lines:
        subprocess.check_call(command, stdin=lines)
