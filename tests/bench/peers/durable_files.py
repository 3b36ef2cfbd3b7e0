"""Publishes COUNT copies of SAMPLE in OUT, each safe from a power cut before the next begins."""

import os
import sys
from pathlib import Path

sample, out, count = sys.argv[1:]
content = Path(sample).read_bytes()
folder = os.open(out, os.O_RDONLY)
for number in range(int(count)):
    name = f"part-{number:07}.parquet"
    temporary = f".{name}.tmp"
    file = os.open(temporary, os.O_WRONLY | os.O_CREAT, 0o644, dir_fd=folder)
    os.write(file, content)
    os.fsync(file)
    os.close(file)
    os.rename(temporary, name, src_dir_fd=folder, dst_dir_fd=folder)
    os.fsync(folder)
