"""`rewright bench [TASK]`: speed, memory and quality, beside the peers in one run."""

import argparse
import json
import logging
import random
from pathlib import Path
from typing import Any

from rewright.cli.options import count
from rewright.data.formats.text import DataError
from rewright.runtime.tasks import TASKS

logger = logging.getLogger(__name__)

SUMMARY = "measure speed, memory and quality, beside the peers"
SYSTEMS = {
    "expand": ("fast", "general", "langchain", "llamaindex"),
    "search": ("fast", "general"),
    "analyze": ("fast", "general", "two-calls"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", nargs="?", default="expand", choices=SYSTEMS)
    parser.add_argument("--data", type=Path, metavar="FILE", help="labelled examples (default: our own set)")
    parser.add_argument("--split", help="only the examples of this split (our own set: validation)")
    parser.add_argument("--sample", type=count, default=30, metavar="N", help="turns, in whole conversations (30)")
    parser.add_argument("--systems", metavar="A,B", help="of fast, general, langchain, llamaindex and two-calls")
    parser.add_argument("--model", default="local", help="the general model, which the peers run on too (local)")
    parser.add_argument("--api-base", metavar="URL", help="its address, if it is served")
    parser.add_argument("--fast", default="fast", metavar="FOLDER", help="a fast model other than the shipped one")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.set_defaults(handle=handle)


def handle(options: argparse.Namespace) -> int:
    from rewright.optimize.bench.report import bench, is_installed
    from rewright.optimize.evaluate.job import chosen_examples

    task, known = TASKS[options.task], SYSTEMS[options.task]
    systems = options.systems.lower().replace(",", " ").split() if options.systems else [*filter(is_installed, known)]
    if not systems or not set(systems) <= set(known):
        raise DataError(f"--systems takes any of {', '.join(known)} for {task.name}")
    if not options.systems and len(systems) < len(known):
        logger.warning("A peer is left out. It comes with Rewright's `bench` extra.")
    examples = _whole_conversations(chosen_examples(task, options.data, options.split), options.sample)
    models = {system: options.fast if system == "fast" else options.model for system in systems}
    report = bench(task, examples, models, options.api_base)
    print(json.dumps(report, indent=2) if options.json else _as_text(report))
    return 0


def _whole_conversations(examples: list[Any], turns: int) -> list[Any]:
    """In their own order, as an engine that keeps the last prompt would meet them."""
    conversations: dict[str | int, list[Any]] = {}
    for number, example in enumerate(examples):
        conversations.setdefault(example.conversation or number, []).append(example)
    chosen: list[Any] = []
    for conversation in random.Random(0).sample(list(conversations.values()), len(conversations)):
        chosen += conversation if len(chosen) < turns else []
    return chosen


def _as_text(report: dict[str, Any]) -> str:
    systems = report["systems"]
    rows = [["", *systems]] + [
        [name.replace("_", " "), *("-" if one.get(name) is None else str(one[name]) for one in systems.values())]
        for name in dict.fromkeys(name for one in systems.values() for name in one)
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        [
            f"{report['task']}: {report['turns']} turns, {report['threads']} threads, "
            f"memory read at {report['memory_gb_per_second']} GB/s",
            "",
            *("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows),
            "",
            *(f"{name}: {ratio}" for name, ratio in report["ratios"].items()),
        ]
    ).rstrip()
