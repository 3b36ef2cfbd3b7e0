"""Runs a command and prints its wall seconds, CPU seconds and peak bytes.

A child's peak RSS starts from its parent's, even across exec. So the parent is this bare
interpreter, which passes on a few MB, and not the harness with DuckDB loaded.
"""

import os
import sys
import time

started = time.perf_counter()
# Not posix_spawn: its child shares, and so is charged for, all of the parent's pages.
child = os.fork()
if child == 0:
    os.dup2(2, 1)
    os.execvp(sys.argv[1], sys.argv[1:])
_, status, usage = os.wait4(child, 0)
wall = time.perf_counter() - started

rss_unit = 1 if sys.platform == "darwin" else 1024
print(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * rss_unit)
if code := os.waitstatus_to_exitcode(status):
    sys.exit(f"exit code {code}" if code > 0 else f"killed by signal {-code}")
