"""What `rewright run` does with large batches: `python benchmarks/batches.py [kills] [memory] [speed]`

`kills` and `memory` use a scripted model. `speed` uses the fast one, on the follow-ups of the shipped set.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any

import psutil
from pyarrow import parquet
from scripted_server import Exchange, LocalServer, follow_up, resolving

from rewright.data.sets import SPLITS, set_folder, split_files

ROWS, KILLS, WORKER_KILLS = 2_000, 10, 3
MOST_MEMORY_GROWTH = 1.25


def saved(path: Path, requests: Iterable[dict[str, Any]]) -> Path:
    with path.open("w") as file:
        file.writelines(f"{json.dumps({'id': number} | request)}\n" for number, request in enumerate(requests))
    return path


def started(source: Path, out: Path, flags: list[str]) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "rewright", "run", "expand", str(source), "--out", str(out), *flags]
    return subprocess.Popen(command, stderr=subprocess.DEVNULL)


def wait_for_rows(out: Path, count: int, running: subprocess.Popen[bytes]) -> None:
    lines = out if out.suffix == ".jsonl" else out.with_name(f"{out.name}.unfinished.jsonl")
    while not (lines.exists() and lines.read_bytes().count(b"\n") >= count):
        assert running.poll() is None, f"the run ended before row {count}, with {running.returncode}"
        time.sleep(0.05)


def rows_in(out: Path) -> list[dict[str, Any]]:
    if out.suffix == ".parquet":
        return list(parquet.read_table(out).to_pylist())
    with out.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file) if out.suffix == ".csv" else map(json.loads, file))


def kill_a_worker(running: subprocess.Popen[bytes]) -> bool:
    for process in psutil.Process(running.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if process.name().startswith("ray::Map") and process.status() != psutil.STATUS_ZOMBIE:
                process.kill()
                return True
    return False


def kills(folder: Path, scripted: list[str]) -> bool:
    print("| Output | Killed | Kills | Rows | Lost | Doubled | Wrong or out of place |", "|---" * 7 + "|", sep="\n")
    source, random = saved(folder / "kills.jsonl", (follow_up(f"Tool{n}") for n in range(ROWS))), Random(0)
    faults = 0
    for name in ("out.jsonl", "out.csv", "out.parquet", "ray.parquet"):
        out, is_on_ray = folder / name, name.startswith("ray")
        flags = [*scripted, "--batch", "8", *(["--ray", "--workers", "2"] if is_on_ray else [])]
        running, killed = started(source, out, flags), 0
        for row in sorted(random.sample(range(1, ROWS * 3 // 4), WORKER_KILLS if is_on_ray else KILLS)):
            wait_for_rows(out, row, running)
            if is_on_ray:
                killed += kill_a_worker(running)
                continue
            running.kill()
            killed += running.wait() < 0
            running = started(source, out, flags)
        assert running.wait() == 0
        rows = rows_in(out)
        ids = Counter(int(row["id"]) for row in rows)
        wrong = sum(row["rewritten"] != f"Is Tool{number} free?" for number, row in enumerate(rows))
        counts = [len(set(range(ROWS)) - ids.keys()), len(rows) - len(ids), wrong]
        cells = [out.suffix, "a Ray worker" if is_on_ray else "the command", killed, f"{len(rows):,}", *counts]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
        faults += sum(counts)
    return not faults


def memory(folder: Path, scripted: list[str]) -> bool:
    """One row in fifty calls the model. The others have no history."""
    print("| Output | Peak MB, 20,000 rows | 200,000 rows |\n|---|---|---|")
    growths = []
    for suffix in (".jsonl", ".parquet"):
        peaks = []
        for count in (20_000, 200_000):
            requests = ({"question": f"What is Tool{n}?"} if n % 50 else follow_up(f"Tool{n}") for n in range(count))
            running = started(saved(folder / "many.jsonl", requests), folder / f"{count}{suffix}", scripted)
            _, status, usage = os.wait4(running.pid, 0)
            assert status == 0
            peaks.append(usage.ru_maxrss / 1024)
        print(f"| {suffix} | {peaks[0]:.0f} | {peaks[1]:.0f} |", flush=True)
        growths.append(peaks[1] / peaks[0])
    return max(growths) <= MOST_MEMORY_GROWTH


def speed(folder: Path, scripted: list[str]) -> bool:
    """Each request stands twice, with another `today`, so that none is cached."""
    lines = [line for split in SPLITS for line in split_files(set_folder("expand"), split)[0].read_bytes().splitlines()]
    fields = ("question", "history", "known_answers")
    requests = [{name: one.get(name) for name in fields} for one in map(json.loads, lines) if one.get("history")]
    twice = [request | {"today": today} for today in ("2026-01-01", "2026-01-02") for request in requests]
    source = saved(folder / "real.jsonl", twice)
    print("| Run | Rows | Seconds to the first row | Rows/s after it | MB, all processes |", "|---" * 5 + "|", sep="\n")
    for number, flags in enumerate(([], ["--ray"])):
        out, began = folder / f"speed{number}.jsonl", time.perf_counter()
        running = started(source, out, ["--model", "fast", *flags])
        wait_for_rows(out, 1, running)
        first, written = time.perf_counter(), out.read_bytes().count(b"\n")
        wait_for_rows(out, len(twice) // 2, running)
        family = [command := psutil.Process(running.pid), *command.children(recursive=True)]
        size = sum(one.memory_full_info().pss for one in family if one.status() != psutil.STATUS_ZOMBIE) / 2**20
        assert running.wait() == 0
        rate = (len(twice) - written) / (out.stat().st_mtime - time.time() + time.perf_counter() - first)
        assert not any(row["meta"]["cached"] for row in rows_in(out))
        name = "On Ray" if flags else "One process"
        print(f"| {name} | {len(twice)} | {first - began:.0f} | {rate:.1f} | {size:,.0f} |", flush=True)
    return True


def forgetfully(exchange: Exchange) -> None:
    exchange.server.requests.clear()
    resolving(exchange)


def main() -> int:
    parts = {part.__name__: part for part in (kills, memory, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", default=list(parts))
    with LocalServer() as server, tempfile.TemporaryDirectory() as folder:
        server.behaviour = forgetfully
        scripted = ["--model", "openai/scripted", "--api-base", server.url]
        outcomes = [parts[name](Path(folder), scripted) for name in parser.parse_args().parts]
    return int(not all(outcomes))


if __name__ == "__main__":
    sys.exit(main())
