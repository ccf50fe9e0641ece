import json

import dspy
from faults import KEY
from scripted_server import follow_up, resolving

from rewright import Rewright


def test_a_key_from_anywhere_is_taken_out_of_a_reason(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "from-the-environment")
    lm = dspy.LM("openai/any", api_base=server.url, api_key="from-the-caller", model_type="chat", num_retries=0)
    said = "from-the-environment" + "." * 170 + "from-the-caller"
    server.behaviour = lambda exchange: exchange.reply(400, json.dumps({"error": {"message": said}}).encode())
    assert f"[key]{'.' * 170}[key]" in Rewright(lm).run("expand", follow_up("Postgres")).meta.reason


def test_compiling_and_tracing_leave_no_key_in_any_file(served, command, tmp_path, monkeypatch):
    def indiscreet(exchange):
        if "Tool3" in exchange.prompt:
            exchange.reply(400, json.dumps({"error": {"message": exchange.headers["Authorization"]}}).encode())
        elif "Tool4" in exchange.prompt:
            exchange.chat(f"Is {KEY} free?")
        else:
            resolving(exchange)

    served.behaviour = indiscreet
    monkeypatch.setenv("REWRIGHT_API_KEY", KEY)
    splits = ["train"] * 3 + ["validation"] * 3
    rows = [follow_up(f"Tool{n}") | {"rewritten": f"Is Tool{n} free?", "split": splits[(n + 5) % 6]} for n in range(12)]
    (tmp_path / "chats.jsonl").write_text("\n".join(map(json.dumps, rows)))
    shared = ["expand", "--data", "chats.jsonl", "--trace"]
    runs = [
        command("compile", *shared, "--optimizer", "bootstrap"),
        command("evaluate", *shared, "-v", "--track", "--results", "results.jsonl", "--report", "report.html"),
    ]
    assert [done.returncode for done in runs] == [0, 0], runs
    assert KEY not in str(runs)
    assert KEY in served.requests[0].headers["Authorization"]
    files = {file.name: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    assert {"expand.json", "mlflow.db", "results.jsonl"} <= files.keys()
    assert [name for name, content in files.items() if KEY.encode() in content] == []
