"""The quality benchmarks of docs/benchmarks.md, printed as its tables. Run it again to resume.

python benchmarks/quality.py FOLDER_OF_PUBLIC_SETS
"""

import argparse
from functools import cache
from pathlib import Path

from tqdm import tqdm

from rewright import Rewright
from rewright.data.examples.splits import sampled
from rewright.optimize.bench.peers import PROMPTERS, peer_rewrite
from rewright.optimize.evaluate.job import chosen_examples, results_of
from rewright.optimize.evaluate.scores import comparison, scored
from rewright.optimize.records.journal import Journal
from rewright.runtime.failover import Route
from rewright.runtime.pipeline import Pipeline
from rewright.runtime.tasks import TASKS

# Sized for two cores. --scale multiplies them.
TEST_EXAMPLES = {
    "expand": 40,
    "search": 40,
    "analyze": 40,
    "plan": 4,
    "answer": 20,
    "notes": 7,
    "entities": 5,
    "relations": 5,
}
PUBLIC_SETS = {
    "CAsT 2019": ("evaluation_topics_v1.0.json", 20),
    "CAsT 2020": ("2020_manual_evaluation_topics_v1.0.json", 12),
    "QReCC": ("dev-sampled2k_chatgpt_ICL.jsonl", 8),
}
F1 = "restored_word_f1"


class Benchmarks:
    def __init__(self, options):
        self.options = options
        self.model = cache(lambda name: Rewright(name).pipeline("expand").model)
        options.work.mkdir(parents=True, exist_ok=True)

    def compiled(self):
        """Each task's quality on its test split, without an artifact and with the shipped one."""
        print_header("Task", "Examples", "Uncompiled", "Compiled", "Difference", "Errors removed")
        for name, size in TEST_EXAMPLES.items():
            task = TASKS[name]
            examples = self.sample(chosen_examples(task, split="test"), size)
            before, after = (self.results(name, examples, self.options.model, artifact) for artifact in ("none", None))
            gain = comparison(task, examples, after, before)["scores"]["quality"]
            errors = 1 - scored(task, examples, before)["scores"]["quality"]
            removed = f"{gain['difference'] / errors:.0%}" if errors else ""
            cells = [score_cell(task, examples, results, "quality") for results in (before, after)]
            print_row(f"`{name}`", len(examples), *cells, lead_cell(gain), removed)

    def rewriters(self):
        """Restored-word F1 on the public test sets, and the compiled program's lead over each other system."""
        task, model = TASKS["expand"], self.options.model
        sets = {
            name: self.sample(chosen_examples(task, self.find(file), "test"), size)
            for name, (file, size) in PUBLIC_SETS.items()
        }
        examples = [example for found in sets.values() for example in found]
        systems = {
            "No rewrite": [{"rewritten": example.request.question} for example in examples],
            "Recorded peer": [example.peer and {"rewritten": example.peer} for example in examples],
            **{name: self.peer(name, examples) for name in PROMPTERS},
            "Uncompiled": self.results("expand", examples, model, "none"),
            "Compiled": self.results("expand", examples, model, None),
            "`fast`": self.results("expand", examples, "fast", None),
        }
        print_header("System", *(f"{name} ({len(found)})" for name, found in sets.items()), "All", "Compiled leads by")
        for name, results in systems.items():
            rest = iter(results)
            parts = [(found, [next(rest) for _ in found]) for found in sets.values()]
            cells = [score_cell(task, *part, F1) if all(part[1]) else "" for part in [*parts, (examples, results)]]
            shared = [one for one in zip(examples, systems["Compiled"], results, strict=True) if one[2]]
            lead = comparison(task, *zip(*shared, strict=True))["scores"][F1]
            print_row(name, *cells, "" if name == "Compiled" else lead_cell(lead))

    def sample(self, examples, size):
        return sampled(examples, max(2, round(size * self.options.scale)))

    def find(self, name):
        found = next(self.options.public.rglob(name), None)
        if found is None:
            raise SystemExit(f"{self.options.public} holds no {name}; docs/examples.md lists the public sets")
        return found

    def results(self, task, examples, model, artifact):
        pipeline = Pipeline(TASKS[task], Route(self.model(model)), artifact=artifact)
        return results_of(pipeline, examples, self.options.work / f"{task}.jsonl")

    def peer(self, name, examples):
        model = self.model(self.options.model)
        journal = Journal(self.options.work / "peers.jsonl", f"{name} {model.name}")
        for example in tqdm(examples, name, disable=None):
            if journal.find(example) is None:
                journal.add(example, peer_rewrite(name, model.load(), example.request))
        return list(map(journal.find, examples))


def cell(score, interval, form="{:.2f}"):
    return form.format(score) + (f" ({' to '.join(map(form.format, interval))})" if interval else "")


def lead_cell(lead):
    return cell(lead["difference"], lead["interval"], "{:+.2f}")


def score_cell(task, examples, results, name):
    found = scored(task, examples, results, by_slice=False)
    return "" if found["scores"][name] is None else cell(found["scores"][name], found["intervals"][name])


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*cells):
    print_row(*cells)
    print("|---" * len(cells) + "|")


def main():
    parts = ("compiled", "rewriters")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("public", type=Path, help="a folder that holds the public sets, at any depth")
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--model", default="local")
    parser.add_argument("--scale", type=float, default=1, help="multiply every sample's size by this")
    parser.add_argument("--work", type=Path, default=Path("quality.work"), help="keeps the results, to resume from")
    options = parser.parse_args()
    benchmarks = Benchmarks(options)
    for part in [options.only] if options.only else parts:
        getattr(benchmarks, part)()
        print()


if __name__ == "__main__":
    main()
