"""What the benchmark counts and asks. How long things take is never asserted."""

import json

import pytest


@pytest.fixture
def turns(tmp_path):
    gout = [{"role": "user", "content": "What is gout?"}]
    rows = [
        {"question": "Is it rare?", "history": gout, "rewritten": "Is gout rare?"},
        {"question": "Thanks!", "history": gout, "rewritten": "Thanks!"},
        {"question": "What is gout?", "rewritten": "What is gout?"},
    ]
    (tmp_path / "turns.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return "turns.jsonl"


def bench(command, server, *arguments):
    done = command("bench", *arguments, "--model", "openai/scripted", "--api-base", f"{server.url}/v1", "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_peers_use_their_own_prompts_and_skipped_turns_are_counted_apart(command, server, turns):
    server.says("Is gout rare?")
    report = bench(command, server, "--data", turns, "--systems", "general,langchain,llamaindex")
    figures = {
        name: (one["skipped_turns"], one["turns_to_rewrite"], one["prompt_tokens"], one["standalone_left_alone"])
        for name, one in report["systems"].items()
    }
    assert figures == {"general": (2, 1, 70, 1), "langchain": (1, 1, 70, 0.5), "llamaindex": (1, 1, 70, 0.5)}
    asked = "\n".join(request.body["messages"][-1]["content"] for request in server.requests)
    assert "Human: What is gout?\nFollow Up Input: Is it rare?" in asked
    assert "<Follow Up Message>\nIs it rare?" in asked
    assert report["ratios"]["langchain / general: tokens"] == 1


def test_the_two_call_peer_makes_two_calls_through_the_same_checks(command, server, tmp_path):
    (tmp_path / "one.jsonl").write_text(json.dumps({"query": "count the ordres", "must_contain": ["orders"]}))

    def reply(exchange):
        system = exchange.body["messages"][0]["content"]
        parts = {"verdict": "Verdict: clear", "classify": "Rewritten: Count the orders.\nKind: numbers, aggregate"}
        exchange.chat("\n".join(text for word, text in parts.items() if word in system))

    server.behaviour = reply
    report = bench(command, server, "analyze", "--data", "one.jsonl", "--systems", "general,two-calls")
    assert [(one["calls_per_turn"], one["words_right"]) for one in report["systems"].values()] == [(1, 1), (2, 1)]
    assert report["ratios"]["two-calls / general: tokens"] == 2


@pytest.mark.model
def test_embedded_models_are_set_against_the_hardwares_limit(command, turns):
    done = command("bench", "--data", turns, "--systems", "fast,general", "--model", "smollm2-135m")
    rows = {line.split("  ")[0]: line.split()[-2:] for line in done.stdout.splitlines() if line}
    assert rows["model"] == ["fast", "smollm2-135m"]
    assert [100 < int(size) < 160 for size in rows["weight mb per step"]] == [True, True]
    assert all(0 < float(share) < 1 for share in rows["own work share"])


def test_an_unknown_system_is_refused(command):
    done = command("bench", "search", "--systems", "langchain")
    assert (done.returncode, "fast, general for search" in done.stderr) == (2, True)
