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
import time
from statistics import median

from dspy.lm15 import Config, Message, Request
from quality import print_header, print_row
from scripted_server import LocalServer

from rewright import Rewright
from rewright.data.examples.splits import sampled
from rewright.optimize.evaluate.job import chosen_examples
from rewright.runtime.tasks import TASKS

PAUSE_SECONDS = 0.1
"""An engine's threads spin for a moment after a reply, and would slow the other's."""


def recording(model):
    lm, replies = Rewright(model).pipeline("expand").model.load(), {}

    def answer(exchange):
        if (key := json.dumps(messages := exchange.body["messages"])) not in replies:
            system, *turns = messages
            said = tuple(getattr(Message, turn["role"])(turn["content"]) for turn in turns)
            replies[key] = lm(Request(lm.model, said, system=system["content"], config=Config(max_tokens=120))).text
        exchange.chat(replies[key])

    return answer


def results(task, requests, flags, release):
    """The earlier one's rows, and ours. They take turns, so that a busy moment slows both alike."""
    line = [sys.executable, "-P", "-m", "rewright", "run", task, "--batch", "1", *flags]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen(line, env=os.environ | {"PYTHONPATH": release}, **pipes) as earlier,
        subprocess.Popen(line, **pipes) as ours,
    ):
        rows = {earlier: [], ours: []}
        for number, request in enumerate(requests):
            for process in (earlier, ours)[:: -1 if number % 2 else 1]:
                print(request, file=process.stdin, flush=True)
                rows[process].append(json.loads(process.stdout.readline()))
                time.sleep(PAUSE_SECONDS)
    return rows.values()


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
            requests = [one.request.model_dump_json(exclude_unset=True) for one in examples]
            before, after = results(task, requests, flags, options.release)
            then, now = ([row["meta"].pop("latency_ms") for row in rows] for rows in (before, after))
            ratio = median(new / old for new, old in zip(now, then, strict=True) if old)
            differing = [pair for pair in zip(before, after, strict=True) if pair[0] != pair[1]]
            used = sum(row["meta"]["status"] != "fallback" for row in after)
            print_row(task, len(after), used, len(differing), "" if options.record else f"{ratio:.2f}")
            for pair in differing[:3]:
                print(*pair, sep="\n", file=sys.stderr)


if __name__ == "__main__":
    main()
