"""`expand` on whole conversations: the tables of docs/expand.md. It needs the `bench` and `train` extras.

python benchmarks/conversations.py FOLDER_OF_PUBLIC_SETS [--release FOLDER]

`--release` names an earlier release to compare with, installed by `pip install --no-deps --target FOLDER`.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median

from quality import print_header, print_row

from rewright import evaluate_task
from rewright.data.sets import set_folder
from rewright.optimize.evaluate.job import chosen_examples
from rewright.programs.expand import checked
from rewright.programs.expand.follow_up import FollowUp
from rewright.programs.expand.reading import Reading
from rewright.runtime.tasks import TASKS
from rewright.signatures.expand import ExpandRequest

CORPUS = "mtragun_reference.jsonl"
SETS = {
    "CAsT 2022": "2022_evaluation_topics_flattened_duplicated_v1.0.json",
    "MTRAG-UN": CORPUS,
    "iKAT 2023": "2023_test_topics.json",
    "CAsT 2019": "evaluation_topics_v1.0.json",
    "CAsT 2020": "2020_manual_evaluation_topics_v1.0.json",
    "QReCC": "dev-sampled2k_chatgpt_ICL.jsonl",
}
SEARCHED = ("CAsT 2022", "MTRAG-UN", "iKAT 2023")


def run(examples, out, release):
    """One request at a time, in a process of its own. Returns the median milliseconds and the peak megabytes."""
    requests = out.with_suffix(".requests")
    rows = (one.request.model_dump(mode="json", exclude_defaults=True) | {"id": one.id} for one in examples)
    requests.write_text("".join(json.dumps(row) + "\n" for row in rows))
    line = [sys.executable, "-P", "-m", "rewright", "run", "expand", requests, "--model", "fast", "--batch", "1"]
    with out.open("w") as results:
        process = subprocess.Popen(line, stdout=results, env=os.environ | ({"PYTHONPATH": release} if release else {}))
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{out} could not be written")
    metas = [json.loads(row)["meta"] for row in out.read_text().splitlines()]
    return median(meta["latency_ms"] for meta in metas if meta["model_calls"]), usage.ru_maxrss * 1024 / 1e6


def answered(name, path, options):
    examples = chosen_examples(TASKS["expand"], path, "test")
    systems = {"rewright": None} | ({"release": options.release} if options.release else {})
    files = {system: options.work / f"{name} {system}.jsonl" for system in systems}
    costs = {system: run(examples, files[system], release) for system, release in systems.items()}
    return files, costs


def report(name, path, files, costs, options):
    corpus, rows = next(options.public.rglob(CORPUS)) if name in SEARCHED else None, {}
    given = {"system": files["rewright"], "against": files.get("release"), "split": "test"}
    found = evaluate_task("expand", path, corpus=corpus, dense=bool(corpus) and options.dense, **given).report
    for system, scores in found["scores"].items():
        system = {"outputs": "rewright", "against": "release"}.get(system, system)
        rows[system] = scores | dict(zip(("median_ms", "peak_mb"), costs.get(system, ()), strict=False))
    columns = [column for column in rows["rewright"] if column not in ("token_f1", "bleu", "quality")]
    print(f"\n{name}, {found['examples']} turns\n")
    print_header("System", *columns)
    for system, scores in rows.items():
        print_row(system, *("" if scores.get(column) is None else f"{scores[column]:.3f}" for column in columns))
    spans = (found["intervals"]["outputs"].get(column) or () for column in columns)
    print_row("95% interval", *(" to ".join(f"{end:.2f}" for end in span) for span in spans))


def check_errors(paths):
    """A person's rewrite counts if it changes the question, and every name and number in it was said."""
    print_header("Rewrites", "Count", "Refused")
    for name, path in paths.items():
        refusals = []
        for example in chosen_examples(TASKS["expand"], path, "test"):
            reading = Reading(example.request)
            rewrite = FollowUp(reading.question, example.expected or reading.question, reading.lines)
            if not rewrite.is_copy and not any(word.is_name or word.is_number for word in rewrite.invented):
                refusals.append(checked(reading, example.expected)[2] is not None)
        if refusals:
            print_row(f"People's, {name}", len(refusals), f"{sum(refusals) / len(refusals):.3f}")
    rows = map(json.loads, (set_folder("expand") / "harmful.jsonl").read_text().splitlines())
    passed = []
    for row in (one for one in rows if one["split"] == "test"):
        reading = Reading(ExpandRequest(question=row["question"], history=row["history"]))
        rewrite, _, fault = checked(reading, row["harmful"])
        passed.append(fault is None and rewrite.text == row["harmful"])
    print_row("Harmful, model-labelled", len(passed), f"{1 - sum(passed) / len(passed):.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("public", type=Path, help="a folder that holds the public sets, at any depth")
    parser.add_argument("--release", metavar="FOLDER")
    parser.add_argument("--only", action="append", choices=[*SETS, "checks"])
    parser.add_argument("--dense", action="store_true")
    parser.add_argument("--work", type=Path, default=Path("conversations.work"), help="keeps the results")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    paths = {name: next(options.public.rglob(file)) for name, file in SETS.items()}
    # A child's peak memory starts at its parent's, so all of them run before any retriever is loaded.
    runs = {name: answered(name, paths[name], options) for name in options.only or SETS if name in SETS}
    for name, (files, costs) in runs.items():
        report(name, paths[name], files, costs, options)
    if "checks" in (options.only or ["checks"]):
        check_errors(paths)


if __name__ == "__main__":
    main()
