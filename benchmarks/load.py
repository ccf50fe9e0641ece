"""The service under wrk, on loopback. Flags that it does not know, such as --timeout or --ray, go to `rewright serve`.

python benchmarks/load.py [--rounds 1,64,tenfold,flood] [--seconds 45] [--scripted] [--soak MINUTES]

Each request asks about an order number of its own, so no result is cached, and a reply shows whose it is.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import quantiles
from urllib.request import urlopen

import psutil
from scripted_server import Exchange, LocalServer

from rewright.service.queues import DEFAULT_QUEUE

ROUNDS = ("1", "64", "tenfold", "flood")
RESULTS = ("own", "ok", "unchanged", "repaired", "fallback")
RETRY_AFTER_SECONDS = 1.0
MOST_MEMORY_GROWTH = 1.05


@dataclass
class Round:
    seconds: float
    waits: dict[str, list[float]]
    """By the kind of reply: a status, an HTTP code, `own` for a rewrite with its request's number, or `crossed`."""
    broken: int

    def of(self, *kinds: str) -> list[float]:
        return [wait for kind in kinds for wait in self.waits.get(kind, [])]

    def rate(self, *kinds: str) -> float:
        return len(self.of(*kinds)) / self.seconds

    @property
    def errors(self) -> int:
        return self.broken + len(self.of(*self.waits)) - len(self.of(*RESULTS, "429", "crossed"))

    @property
    def held(self) -> bool:
        return bool(self.of("own")) and not (self.errors or self.of("crossed"))


def drive(url: str, number: int, clients: int, seconds: int, pause: float = RETRY_AFTER_SECONDS) -> Round:
    """A client sends again at once after a result, and about `pause` seconds after a refusal."""
    script = Path(__file__).with_suffix(".lua")
    options = [f"-t{clients}", f"-c{clients}", f"-d{seconds}s", "--timeout=60s", f"-s{script}"]
    said = subprocess.check_output(["wrk", *options, url, "--", str(number), str(pause)], text=True)
    waits = defaultdict(list)
    for kind, wait in re.findall(r"^reply (\S+) (\S+)$", said, re.MULTILINE):
        waits[kind].append(float(wait))
    return Round(seconds, waits, int(said.rpartition("broken ")[2]))


def milliseconds(waits: list[float]) -> str:
    if len(waits) < 2:
        return ""
    cuts = quantiles(waits, n=100, method="inclusive")
    return f"{1000 * cuts[49]:,.0f}; {1000 * cuts[98]:,.0f}"


def show_rounds(url: str, names: list[str], seconds: int) -> bool:
    print("| Round | Clients | Replies/s | Rewrites/s | Median; p99, ms | Fallbacks | 429s | Their ms |", end="")
    print(" Errors | Crossed |", "|---" * 10 + "|", sep="\n")
    capacity, held = drive(url, 1, 16, 10).rate("own"), True
    for number, name in enumerate(names, 2):
        beyond = {"tenfold": round(10 * capacity * RETRY_AFTER_SECONDS), "flood": DEFAULT_QUEUE}
        clients = min(DEFAULT_QUEUE + beyond[name], 999) if name in beyond else int(name)
        time.sleep(2)
        done = drive(url, number, clients, seconds, 0 if name == "flood" else RETRY_AFTER_SECONDS)
        cells = [name, clients, f"{done.rate(*done.waits):,.1f}", f"{done.rate('own'):,.1f}"]
        cells += [milliseconds(done.of(*RESULTS)), len(done.of("fallback")), f"{len(done.of('429')):,}"]
        cells += [milliseconds(done.of("429")), done.errors, len(done.of("crossed"))]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
        held &= done.held
    return held


def show_soak(url: str, service: psutil.Process, minutes: int) -> bool:
    """The first third is left for the result cache to fill."""
    print("| Minute | Requests so far | Errors | Crossed | MB | Threads | Open files |", "|---" * 7 + "|", sep="\n")
    requests, sizes, held = 0, [], True
    for minute in range(1, minutes + 1):
        done = drive(url, minute, 64, 60)
        time.sleep(2)
        requests, held = requests + len(done.of(*done.waits)), held and done.held
        sizes.append(sum(one.memory_info().rss for one in (service, *service.children(recursive=True))) / 2**20)
        cells = [minute, f"{requests:,}", done.errors, len(done.of("crossed")), f"{sizes[-1]:.1f}"]
        print(f"| {' | '.join(map(str, [*cells, service.num_threads(), service.num_fds()]))} |", flush=True)
    return held and sizes[-1] <= MOST_MEMORY_GROWTH * sizes[minutes // 3]


def naming_the_order(exchange: Exchange) -> None:
    exchange.server.requests.clear()
    exchange.chat(f"Has order {re.findall(r'[0-9]+', exchange.prompt)[0]} shipped?")


@contextmanager
def serving(flags: list[str]) -> Iterator[tuple[str, psutil.Process]]:
    command = [sys.executable, "-m", "rewright", "serve", "--port", "0", "--load", "expand", "--store", ":memory:"]
    with tempfile.NamedTemporaryFile() as log, subprocess.Popen([*command, *flags], stderr=log) as service:
        try:
            while not (url := _ready_at(Path(log.name).read_text())):
                if service.poll() is not None:
                    sys.exit(Path(log.name).read_text())
                time.sleep(0.5)
            yield url, psutil.Process(service.pid)
        finally:
            service.terminate()


def _ready_at(log: str) -> str | None:
    if address := re.search(r"http://127\.0\.0\.1:\d+", log):
        with suppress(OSError), urlopen(f"{address[0]}/readyz"):
            return address[0]
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--rounds", default=",".join(ROUNDS), help="numbers of clients, tenfold or flood")
    parser.add_argument("--seconds", type=int, default=45, help="for each round")
    parser.add_argument("--scripted", action="store_true", help="a served model that answers at once, in place of fast")
    parser.add_argument("--soak", type=int, metavar="MINUTES", help="64 clients for so long, in place of the rounds")
    options, flags = parser.parse_known_args()
    if not shutil.which("wrk"):
        parser.error("it needs wrk, which Debian has as a package")
    with ExitStack() as running:
        model = ["--model", "fast"]
        if options.scripted:
            server = running.enter_context(LocalServer())
            server.behaviour, model = naming_the_order, ["--model", "openai/scripted", "--api-base", server.url]
        url, service = running.enter_context(serving([*model, *flags]))
        if options.soak:
            return int(not show_soak(url, service, options.soak))
        return int(not show_rounds(url, options.rounds.split(","), options.seconds))


if __name__ == "__main__":
    sys.exit(main())
