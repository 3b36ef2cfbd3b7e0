"""The command line of each program that apportion is compared with."""

import shlex
import sys
from pathlib import Path

import duckdb

import tpch
from model import Contender, Format, Task
from postgres_source import psql

DUCKDB_FORMATS: dict[Format, str] = {
    "parquet": "FORMAT parquet, COMPRESSION snappy",
    "csv": "FORMAT csv, HEADER",
    "csv.gz": "FORMAT csv, HEADER, COMPRESSION gzip, FILE_EXTENSION 'csv.gz'",
    "csv.zst": "FORMAT csv, HEADER, COMPRESSION zstd, FILE_EXTENSION 'csv.zst'",
    "tsv": "FORMAT csv, HEADER, DELIMITER '\t', FILE_EXTENSION 'tsv'",
    "jsonl": "FORMAT json, FILE_EXTENSION 'jsonl'",
}


def psql_sorted(order: str, rows_each: int) -> Contender:
    def command(task: Task) -> list[str]:
        copy = f"COPY (SELECT * FROM {task.source.table} ORDER BY {order}) TO STDOUT (FORMAT csv)"
        split = ["split", "-l", str(rows_each), "-", str(task.out / "rows-")]
        return ["sh", "-c", f"{shlex.join(psql(task.source.location, copy))} | {shlex.join(split)}"]

    return Contender("psql COPY and split", command, is_floor=True)


def duckdb_copy(partition_by: str | None = None) -> Contender:
    # A file per thread is DuckDB's fastest way, but it can't be combined with partitions.
    columns = f"*, {partition_by} AS part" if partition_by else "*"
    layout = "PARTITION_BY (part)" if partition_by else "PER_THREAD_OUTPUT"

    def command(task: Task) -> list[str]:
        source, engine = task.source, task.source.engine
        return peer(
            "duckdb_script",
            f"""SET autoinstall_known_extensions = false;
            SET enable_progress_bar = false;
            SET preserve_insertion_order = false;
            LOAD {duckdb_extension(engine)};
            ATTACH {quoted(source.location)} AS source (TYPE {engine}, READ_ONLY);
            COPY (SELECT {columns} FROM source.{source.table})
            TO {quoted(task.out)} ({DUCKDB_FORMATS[task.format]}, {layout})""",
        )

    return Contender("DuckDB PARTITION_BY" if partition_by else "DuckDB", command)


def duckdb_insert() -> Contender:
    """Into a table that is there, with its key. The rows keep their order, which suits the key."""

    def command(task: Task) -> list[str]:
        source, target = task.source, task.target
        assert target
        target.execute(f"CREATE TABLE {source.table} ({tpch.COLUMNS})")
        return peer(
            "duckdb_script",
            f"""SET autoinstall_known_extensions = false;
            SET enable_progress_bar = false;
            LOAD {duckdb_extension(source.engine)};
            LOAD {duckdb_extension(target.engine)};
            ATTACH {quoted(source.location)} AS source (TYPE {source.engine}, READ_ONLY);
            ATTACH {quoted(target.location)} AS target (TYPE {target.engine});
            INSERT INTO target.{source.table} SELECT * FROM source.{source.table}""",
        )

    return Contender("DuckDB", command)


def duckdb_extension(engine: str) -> str:
    """Its file in a wheel, so that the version is pinned and nothing is downloaded."""
    wheel = f"lib/*/site-packages/duckdb_extension_{engine}_scanner"
    [extension] = Path(sys.prefix).glob(f"{wheel}/**/*.duckdb_extension")
    return quoted(extension)


def psql_pipe() -> Contender:
    """Adds the key last, as apportion does, which is the faster way."""

    def command(task: Task) -> list[str]:
        table, target = task.source.table, task.target
        assert target
        target.execute(f"CREATE TABLE {table} ({tpch.FIELDS})")
        read = psql(task.source.location, f"COPY {table} TO STDOUT (FORMAT binary)")
        load = f"COPY {table} FROM STDIN (FORMAT binary)"
        write = psql(target.location, load, f"ALTER TABLE {table} ADD {tpch.KEY}")
        return ["sh", "-c", f"{shlex.join(read)} | {shlex.join(write)}"]

    return Contender("psql COPY to psql COPY", command)


def connectorx(partition_on: str) -> Contender:
    def command(task: Task) -> list[str]:
        source = task.source
        arguments = (source.location, source.table, partition_on, str(task.out), task.format)
        return peer("connectorx_files", *arguments)

    return Contender("ConnectorX", command)


def odata_loop() -> Contender:
    def command(task: Task) -> list[str]:
        url = task.source.location.removeprefix("odata+") + task.source.table
        return peer("odata_parquet", url, str(task.out / "data.parquet"))

    return Contender("urllib with pyarrow", command)


def arrow_odbc() -> Contender:
    def command(task: Task) -> list[str]:
        connection = task.source.location.removeprefix("odbc:")
        file = str(task.out / "data.parquet")
        return peer("arrow_odbc_parquet", connection, task.source.table, file)

    return Contender("arrow-odbc with pyarrow", command)


def psql_csv() -> Contender:
    def command(task: Task) -> list[str]:
        copy = f"\\copy {task.source.table} TO {quoted(task.out / 'data.csv')} (FORMAT csv, HEADER)"
        return psql(task.source.location, copy)

    return Contender("psql COPY", command)


def postgres_floor() -> Contender:
    """Two binary COPYs into /dev/null at once, each of half the table's pages."""

    def command(task: Task) -> list[str]:
        url, table = task.source.location, task.source.table
        pages = f"pg_relation_size('{table}') / current_setting('block_size')::int"
        middle = f"(SELECT format('(%s,0)', {pages} / 2)::tid)"
        halves = (f"SELECT * FROM {table} WHERE ctid {side} {middle}" for side in ("<", ">="))
        first, second = (
            shlex.join(psql(url, f"COPY ({half}) TO STDOUT (FORMAT binary)")) for half in halves
        )
        return ["sh", "-c", f"exec >/dev/null; {first} & {second} && wait $!"]

    return Contender("the floor", command, is_floor=True)


def durable_files(rows_each: int) -> Contender:
    """Writes copies of one ready-made file, so that it pays for durability and nothing else."""

    def command(task: Task) -> list[str]:
        sample = task.workspace.folder / "sample.parquet"
        duckdb.execute(f"COPY (FROM range({rows_each})) TO {quoted(sample)}")
        return peer("durable_files", str(sample), str(task.out), str(task.source.rows // rows_each))

    return Contender("bare loop", command)


def peer(script: str, *arguments: str) -> list[str]:
    return [sys.executable, "-I", str(Path(__file__).parent / "peers" / f"{script}.py"), *arguments]


def quoted(text: str | Path) -> str:
    return "'" + str(text).replace("'", "''") + "'"
