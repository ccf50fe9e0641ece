import json
import subprocess
import sys

import pytest

RIGHT = "Where did Jensen Huang study?"


def test_help_imports_nothing_heavy(tmp_path):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "rewright", "--help"], capture_output=True, text=True, cwd=tmp_path
    )
    assert all(name in done.stdout for name in ("expand", "run", "evaluate", "models"))
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "rewright.cli" in imported
    assert not imported & {"dspy", "pydantic", "numpy", "requests", "xllamacpp"}


def test_expand_prints_only_the_rewrite(command, served):
    served.says(RIGHT)
    turns = ["--user", "Who runs Nvidia?", "--assistant", "Jensen Huang.", "--known-answer", "It makes chips."]
    done = command("expand", "Where did he study?", *turns)
    assert (done.returncode, done.stdout, done.stderr) == (0, RIGHT + "\n", "")
    assert "Known: It makes chips.\nUser: Who runs Nvidia?\nAssistant: Jensen Huang.\n" in served.last_prompt()


@pytest.mark.parametrize("form", ["text", "stdin", "utf-16 file", "lines", "chat request"])
def test_history_may_be_given_in_any_usual_form(command, served, history, tmp_path, form):
    served.says(RIGHT)
    saved = {
        "utf-16 file": json.dumps(history, indent=1).encode("utf-16"),
        "lines": "\r\n\r\n".join(map(json.dumps, history)).encode("utf-8-sig"),
        "chat request": json.dumps({"model": "any", "messages": history}).encode(),
    }
    (tmp_path / "chat.json").write_bytes(saved.get(form, b""))
    source = {"text": json.dumps(history), "stdin": "-"}.get(form, "chat.json")
    done = command("expand", "Where did he study?", "--history", source, "--json", stdin=json.dumps(history).encode())
    result = json.loads(done.stdout)
    assert (result["original"], result["rewritten"], result["meta"]["status"]) == ("Where did he study?", RIGHT, "ok")


def test_a_request_fetches_no_price_list(command, served, monkeypatch):
    monkeypatch.setenv("LITELLM_MODEL_COST_MAP_URL", f"{served.url}/prices")
    monkeypatch.delenv("LITELLM_LOCAL_MODEL_COST_MAP")
    command("expand", "Why?", "--user", "Hello")
    assert [request.path for request in served.requests] == ["/v1/chat/completions"]


def test_a_fallback_says_why_on_stderr_and_succeeds(command, served):
    done = command("expand", "Why?", "--user", "Hello")
    assert (done.returncode, done.stdout, done.stderr) == (0, "Why?\n", "fallback: the model's reply was empty\n")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["expand", " "], 2, "question: must not be empty"),
        (["expand", "Why?", "--today", "soon"], 2, "today"),
        (["expand", "Why?", "--history", "missing.json"], 2, "history: cannot read missing.json"),
        (["expand", "Why?", "--history", "[{]"], 2, "history: not JSON"),
        (["expand", "Why?", "--history", '["Hello"]'], 2, "history.0"),
        (["run", "expand", "missing.jsonl"], 2, "cannot read missing.jsonl"),
        (["expand", "Why?", "--model", "locall"], 1, "unknown model"),
        (["expand", "Why?", "--user", "Hello"], 1, "rewright models fetch"),
        (["models", "remove"], 1, "name the model"),
    ],
)
def test_an_error_names_its_cause(command, arguments, status, message):
    done = command(*arguments)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr


def test_a_bad_line_costs_only_that_line(command, served, history):
    served.says(RIGHT)
    good = json.dumps({"id": 7, "question": "Where did he study?", "history": history}).encode()
    bad = {
        b"{broken": "not JSON",
        b"[1]": "JSON object",
        b'{"id": "b", "qestion": "Why?"}': "qestion: unknown field",
        b'{"question": "caf\xe9"}': "not UTF-8",
        b'{"question": "\\ud800"}': "question",
        b'{"id": NaN, "question": "Why?"}': "number",
        b"[" * 100_000: "nested too deeply",
        b'{"question": "' + b"a" * 5_000_000 + b'"}': "2 MB",
    }
    done = command("run", "expand", stdin=b"\n".join([good, *bad, good]))
    first, *errors, last = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 2
    assert (first["id"], first["rewritten"], last["rewritten"]) == (7, RIGHT, RIGHT)
    for number, (error, message) in enumerate(zip(errors, bad.values(), strict=True), 2):
        assert message in error["error"]
        assert error["line"] == number
    assert errors[2]["id"] == "b"


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n\r\n"), ("utf-8", "\r")])
def test_run_reads_files_as_people_save_them(command, tmp_path, encoding, line_end):
    questions = ["Ո՞վ է Կոմիտասը", "one\u2028line"]
    lines = (json.dumps({"question": question}, ensure_ascii=False) + line_end for question in questions)
    (tmp_path / "requests.jsonl").write_bytes("".join(lines).encode(encoding))
    done = command("run", "expand", "requests.jsonl")
    assert done.returncode == 0
    assert [json.loads(line)["rewritten"] for line in done.stdout.splitlines()] == questions


def test_run_answers_each_line_before_the_next_arrives(tmp_path):
    arguments = [sys.executable, "-m", "rewright", "run", "expand", "-"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=tmp_path) as running:
        for question in ("One?", "Two?"):
            print(json.dumps({"question": question}), file=running.stdin, flush=True)
            assert json.loads(running.stdout.readline())["rewritten"] == question
        running.stdin.close()
        assert running.wait() == 0


def test_a_stuck_server_does_not_hold_up_the_exit(command, served):
    served.behaviour = lambda exchange: served.closing.wait()
    done = command("expand", "Why?", "--user", "Hello", "--timeout", "0.3")
    assert (done.returncode, done.stdout) == (0, "Why?\n")
    assert "timed out" in done.stderr
