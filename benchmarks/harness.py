"""Runs contestants in processes of their own, and prints tables."""

import json
import os
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

HERE = Path(__file__).parent
WORK = HERE / ".work"
LEVELS = ("clean", "bed10", "bed0", "bedm5")
os.environ["EARMARK_VOICES"] = str(WORK / "nobody.db")  # not the user's own library
os.environ["EARMARK_RECORDINGS"] = str(WORK / "recordings")
# These pin NumPy to an older processor's kernels on some machines.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}


@dataclass
class Usage:
    seconds: float
    cores: float  # CPU time over wall time
    megabytes: float  # peak resident memory


@cache
def peers_python() -> Path:
    """The peers need PyTorch, so they get an environment of their own."""
    python = WORK / "peers/bin/python"
    if not python.exists():
        venv.create(WORK / "peers", with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "-q", "-r", HERE / "peers.txt"], check=True, capture_output=True)
    # Without its dependencies, since torchaudio would bring another PyTorch.
    subprocess.run(
        [python, "-m", "pip", "install", "-q", "--no-deps", "openunmix==1.3.0"], check=True, capture_output=True
    )
    return python


def measure(*command, **environment) -> Usage:
    """Of the whole process. A small launcher takes the reading, as a child's peak starts at its parent's size."""
    launcher = (
        "import resource, subprocess, sys;"
        "done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True);"
        "done.returncode and sys.exit(done.stderr);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    start = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-Sc", launcher, *command], env=ENVIRONMENT | environment)
    seconds, (cpu, peak) = time.perf_counter() - start, map(float, output.split())
    return Usage(seconds, cpu / seconds, peak / (1e6 if sys.platform == "darwin" else 1e3))


def earmark(*arguments, **environment) -> Usage:
    return measure(sys.executable, "-m", "earmark", *arguments, **environment)


def timed(call, *arguments, **options) -> tuple[float, object]:
    start, answer = time.perf_counter(), call(*arguments, **options)
    return time.perf_counter() - start, answer


@contextmanager
def server(*options) -> Iterator[tuple[str, int]]:
    """Its address on loopback, and its process id."""
    command = [sys.executable, "-m", "earmark", "serve", "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=ENVIRONMENT) as process:
        try:
            yield next(line for line in process.stderr if line.startswith("earmark is at")).split()[-1], process.pid
        finally:
            process.terminate()


def megabytes(process: int | str = "self", field: str = "VmHWM") -> float:
    """Peak memory, or with VmRSS the present one, of a running process on Linux."""
    return int(Path(f"/proc/{process}/status").read_text().split(f"{field}:")[1].split()[0]) / 1e3


def contest(name: str, files: list[Path], **options) -> tuple[dict, Usage]:
    """A contestant's answer for each file, with its `seconds`. See contestants.py."""
    python = sys.executable if name.startswith("earmark") else peers_python()
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "exchange.json")
        exchange.write_text(json.dumps({"files": files, "options": options}, default=str))
        usage = measure(python, HERE / "contestants.py", name, exchange)
        return dict(zip(files, json.loads(exchange.read_text()), strict=True)), usage


def shows(data: Path) -> dict[str, list[Path]]:
    return {level: files for level in LEVELS if (files := sorted((data / "shows" / level).glob("*")))}


def table(title: str, header: list[str], rows: list[list]) -> None:
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(
            "| " + " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row) + " |",
            flush=True,
        )
