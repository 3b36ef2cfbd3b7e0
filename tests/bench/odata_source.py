"""A table in the tests' OData server, which is slow, and so is small."""

import os
import subprocess
import sys
from pathlib import Path

from model import BenchError, Source, Workspace

ROWS = 5000
SERVE = Path(__file__).parents[1] / "odata" / "serve.py"


def orders(workspace: Workspace) -> Source:
    database = workspace.folder / "odata.db"
    database.unlink(missing_ok=True)
    # Leaving the context closes its input, which ends it.
    server = workspace.cleanup.enter_context(
        subprocess.Popen(
            [sys.executable, SERVE, database],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"ROWS": str(ROWS)},
            text=True,
        )
    )
    port = server.stdout.readline().strip() if server.stdout else ""
    if not port:
        raise BenchError("the OData server did not start")
    return Source("odata", f"odata+http://127.0.0.1:{port}/shop/", "t", ROWS)
