"""`rewright data check TASK [FILE]`: validate a set of examples, and show its splits and slices."""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from rewright.cli import export
from rewright.cli.options import EXIT_INVALID_INPUT
from rewright.runtime.tasks import TASKS

SUMMARY = "check a set of labelled examples, or export one from corrections"
MOST_FAULTS_PRINTED = 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = "validate the examples, and show their splits and slices"
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    check = actions.add_parser("check", help=about, description=about)
    export.add_arguments(actions.add_parser("export", help=export.SUMMARY, description=export.SUMMARY))
    check.add_argument("task", choices=TASKS)
    check.add_argument("file", type=Path, nargs="?", help="JSONL, CSV, Parquet or a folder (default: our own set)")
    check.add_argument("--data", type=Path, metavar="FILE", help="the same, as the other commands name it")
    check.add_argument("--json", action="store_true", help="print the findings as JSON")
    check.set_defaults(handle=handle)


def handle(options: argparse.Namespace) -> int:
    from rewright.data.examples.splits import fingerprint, overlaps, repeated_ids, split_examples
    from rewright.optimize.evaluate.job import all_examples

    faults: list[str] = []
    examples = all_examples(TASKS[options.task], options.file or options.data, faults=faults)
    splits = split_examples(examples)
    sliced = {name: Counter(part for one in found for part in set(one.slices)) for name, found in splits.items()}
    warnings = [*overlaps(splits), *repeated_ids(examples)]
    findings = {
        "task": options.task,
        "examples": len(examples),
        "fingerprint": fingerprint(examples),
        "splits": {name: len(found) for name, found in splits.items()},
        "slices": {
            part: {name: sliced[name][part] for name in splits} for part in sorted(sum(sliced.values(), Counter()))
        },
        "warnings": warnings,
        "errors": faults,
    }
    print(json.dumps(findings, indent=2, ensure_ascii=False) if options.json else _as_text(findings))
    for problem in [*warnings, *faults[:MOST_FAULTS_PRINTED]]:
        print(f"rewright: {problem}", file=sys.stderr)
    if len(faults) > MOST_FAULTS_PRINTED:
        print(f"rewright: and {len(faults) - MOST_FAULTS_PRINTED} more, which --json lists", file=sys.stderr)
    return EXIT_INVALID_INPUT if faults else 0


def _as_text(findings: dict[str, Any]) -> str:
    rows = [("", {name: name for name in findings["splits"]}), ("all", findings["splits"]), *findings["slices"].items()]
    width = max(len(name) for name, _ in rows)
    table = [name.ljust(width) + "".join(f"{cell:>12}" for cell in counts.values()) for name, counts in rows]
    bad = f" and {len(findings['errors'])} bad" if findings["errors"] else ""
    title = f"{findings['task']}: {findings['examples']} good{bad} examples, fingerprint {findings['fingerprint']}"
    return "\n".join([title, "", *table])
