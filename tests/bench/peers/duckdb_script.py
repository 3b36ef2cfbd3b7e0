"""Runs the SQL of its argument, and imports nothing else: starting up is timed too."""

import sys

import duckdb

duckdb.connect().execute(sys.argv[1])
