"""Whether this checkout gives the results of an earlier one, and how their times compare.

python benchmarks/releases.py FOLDER [--model fast] [--record] [--sample N] [TASK ...]

FOLDER holds the earlier one, installed by `pip install --no-deps --target FOLDER`.
With `--record`, the model answers each prompt once, and both get its replies from a server.
"""

import argparse
import json
import os
import subprocess
import sys
from statistics import median

from quality import print_header, print_row
from scripted_server import LocalServer

from rewright import Rewright
from rewright.data.examples.splits import sampled
from rewright.optimize.evaluate.job import chosen_examples
from rewright.runtime.tasks import TASKS


def recording(model):
    lm, replies = Rewright(model).pipeline("expand").model.load(), {}

    def answer(exchange):
        if (key := json.dumps(messages := exchange.body["messages"])) not in replies:
            replies[key] = lm(messages=messages, max_tokens=120)[0]
        exchange.chat(replies[key])

    return answer


def results(task, requests, flags, release):
    line = [sys.executable, "-P", "-m", "rewright", "run", task, "--batch", "1", *flags]
    environment = os.environ | ({"PYTHONPATH": release} if release else {})
    done = subprocess.run(line, input=requests, env=environment, text=True, stdout=subprocess.PIPE, check=True)
    rows = list(map(json.loads, done.stdout.splitlines()))
    return rows, median(row["meta"].pop("latency_ms") for row in rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release")
    parser.add_argument("tasks", nargs="*", default=list(TASKS))
    parser.add_argument("--model", default="fast")
    parser.add_argument("--record", action="store_true")
    parser.add_argument("--sample", type=int)
    options = parser.parse_intermixed_args()
    print_header("Task", "Requests", "Not fallbacks", "Results that differ", "Median time against the earlier one's")
    with LocalServer() as server:
        flags = ["--model", options.model]
        if options.record:
            server.behaviour = recording(options.model)
            flags = ["--model", "openai/recorded", "--api-base", f"{server.url}/v1", "--timeout", "900"]
        for task in options.tasks:
            examples = sampled(chosen_examples(TASKS[task]), options.sample)
            requests = "".join(one.request.model_dump_json(exclude_unset=True) + "\n" for one in examples)
            (before, then), (after, now) = (results(task, requests, flags, one) for one in (options.release, None))
            differing = [pair for pair in zip(before, after, strict=True) if pair[0] != pair[1]]
            used = sum(row["meta"]["status"] != "fallback" for row in after)
            print_row(task, len(after), used, len(differing), "" if options.record else f"{now / then:.2f}")
            for pair in differing[:3]:
                print(*pair, sep="\n", file=sys.stderr)


if __name__ == "__main__":
    main()
