"""Follows the pages of the OData V2 entity set at URL, and writes them to the Parquet FILE."""

import json
import sys
from urllib.request import Request, urlopen

import pyarrow.parquet

url, file = sys.argv[1:]
rows = []
while url:
    with urlopen(Request(url, headers={"Accept": "application/json"})) as answer:
        page = json.load(answer)["d"]
    rows += page["results"]
    url = page.get("__next", {}).get("uri")
pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows).drop_columns("__metadata"), file)
