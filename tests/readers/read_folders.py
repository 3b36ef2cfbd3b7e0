"""Reads output folders as their users would, with libraries that share no code with the writer.

For each folder among the arguments it prints one line of JSON: the rows by reader, as text.
"""

import json
import re
import sys
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, time
from decimal import Decimal
from pathlib import Path

import duckdb
import polars
import pyarrow
import pyarrow.csv
import pyarrow.parquet

Rows = Iterable[Iterable[object]]

LONGEST_LINE = 4_000_000
TSV_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "b": "\b", "f": "\f", "v": "\v"}


def query(reader: str, folder: Path, *arguments: object) -> Rows:
    return duckdb.execute(f"SELECT * FROM {reader}", [f"{folder}/part-*", *arguments]).fetchall()


def parquet(folder: Path, _: list[str]) -> dict[str, Rows]:
    return {
        "duckdb": query("read_parquet(?)", folder),
        "pyarrow": [row.values() for row in pyarrow.parquet.read_table(folder).to_pylist()],
        "polars": polars.read_parquet(folder / "*.parquet").rows(),
    }


def csv(folder: Path, columns: list[str]) -> dict[str, Rows]:
    read = pyarrow.csv.ReadOptions(block_size=LONGEST_LINE)
    parse = pyarrow.csv.ParseOptions(newlines_in_values=True)
    convert = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(columns, pyarrow.string()),
        null_values=[""],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    tables = [
        pyarrow.csv.read_csv(part, read, parse, convert) for part in sorted(folder.glob("part-*"))
    ]
    # Left to guess, DuckDB takes a first file with no quotes to mean that no file has any.
    reader = f"""read_csv(?, header = true, all_varchar = true, delim = ',', quote = '"',
                 escape = '"', allow_quoted_nulls = false, max_line_size = {LONGEST_LINE})"""
    return {
        "duckdb": query(reader, folder),
        "pyarrow": [row.values() for table in tables for row in table.to_pylist()],
    }


def tsv(folder: Path, _: list[str]) -> dict[str, Rows]:
    def unescaped(cell: object) -> str | None:
        if cell is None:
            return None
        return re.sub(r"\\(.)", lambda escape: TSV_ESCAPES.get(escape[1], escape[1]), str(cell))

    reader = f"""read_csv(?, header = true, all_varchar = true, delim = ?, quote = '', nullstr = ?,
                 max_line_size = {LONGEST_LINE})"""
    return {"duckdb": [map(unescaped, row) for row in query(reader, folder, "\t", r"\N")]}


def jsonl(folder: Path, columns: list[str]) -> dict[str, Rows]:
    reader = "read_json(?, format = 'newline_delimited', columns = ?)"
    return {"duckdb": query(reader, folder, dict.fromkeys(columns, "VARCHAR"))}


READERS: dict[str, Callable[[Path, list[str]], dict[str, Rows]]] = {
    "parquet": parquet,
    "csv": csv,
    "tsv": tsv,
    "jsonl": jsonl,
}


def text(value: object) -> str | None:
    match value:
        case None:
            return None
        case bool():
            return str(value).lower()
        case bytes():
            return rf"\x{value.hex()}"
        case float():
            return re.sub(r"e\+?(-?)0?", r"e\1", str(value)).replace("nan", "NaN")
        case Decimal():
            return f"{value:f}"
        case datetime() if value.tzinfo:
            return text(value.astimezone(UTC).replace(tzinfo=None))
        case datetime() | time():
            return re.sub(r"(\.\d{3})000$", r"\1", str(value))
        case list():
            return json.dumps(list(map(text, value)), separators=(",", ":"), ensure_ascii=False)
        case _:
            return str(value)


def main() -> None:
    for folder in map(Path, sys.argv[1:]):
        manifest = json.loads((folder / "_manifest.json").read_bytes())
        columns = [column["name"] for column in manifest["schema"]]
        found = READERS[manifest["format"]](folder, columns)
        as_text = {name: [list(map(text, row)) for row in rows] for name, rows in found.items()}
        print(json.dumps(as_text))


if __name__ == "__main__":
    main()
