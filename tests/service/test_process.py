"""The real command, on a real socket."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path

import pytest
import requests

from rewright import Rewright, SetupError

REWRITE = "Where did Jensen Huang study?"


@pytest.fixture
def asked(history):
    return {"question": "Where did he study?", "history": history}


def write_artifact(path, instructions):
    artifact = json.loads((files("rewright.artifacts") / "expand.json").read_text())
    artifact["predictors"]["predict"]["instructions"] = instructions
    path.write_text(json.dumps(artifact))


def test_faults_of_set_up_stop_it_at_start(served, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, cause in (
            (("--host", "0.0.0.0"), "set REWRIGHT_TOKEN, or pass --no-auth"),
            (("--port", taken.getsockname()[1]), "Address already in use"),
            (("--port", 0, "--model", "fast"), "HF_HUB_OFFLINE"),
        ):
            done = command("serve", *arguments)
            assert (done.returncode, cause in done.stderr) == (1, True), done.stderr


def test_it_binds_to_loopback_logs_ids_and_refuses_large_bodies_readably(served, serve, asked):
    service = serve("-v")
    assert "is at http://127.0.0.1:" in service.log
    service.post("/v1/expand", asked, headers={"X-Request-ID": "trace-1"})
    assert "request=trace-1 task=expand" in service.log
    assert "study" not in service.log
    assert service.post("/v1/expand", data=(b" " * 2**16 for _ in range(100))).status_code == 413
    with pytest.raises(urllib.error.HTTPError, match="413"):
        urllib.request.urlopen(f"{service.url}/v1/expand", b" " * 20_000_000)


def test_a_stop_lets_a_request_finish_and_exits_cleanly(served, serve, asked, eventually):
    service, release = serve(), threading.Event()
    served.behaviour = lambda exchange: release.wait(120) and exchange.chat(REWRITE)
    port = int(service.url.rpartition(":")[2])

    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port))

    with ThreadPoolExecutor() as pool:
        reply = pool.submit(service.post, "/v1/expand", asked)
        eventually(lambda: served.requests)
        service.process.terminate()
        eventually(is_closed)
        release.set()
        assert reply.result().json()["rewritten"] == REWRITE
    assert service.process.wait(120) == 0


def test_a_request_that_outlasts_the_grace_is_told_so_and_the_store_is_left_in_one_file(
    served, serve, asked, eventually, tmp_path
):
    service = serve("--grace", 1)
    service.post("/v1/history", {"user_id": "a", "session_id": "s", "result_summary": "42 rows"})
    served.behaviour = lambda exchange: served.closing.wait()
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(service.post, "/v1/expand", asked)
        eventually(lambda: served.requests)
        service.process.send_signal(signal.SIGINT)
        assert (reply.result().status_code, reply.result().json()["error"]) == (503, "the server is stopping")
    assert (service.process.wait(120), "Traceback" in service.log) == (0, False)
    assert b"42 rows" in (tmp_path / "history.db").read_bytes()


def test_a_changed_artifact_is_taken_up_and_a_bad_one_is_not(served, serve, asked, eventually, tmp_path):
    def instructions():
        service.post("/v1/expand", asked).raise_for_status()
        return served.requests[-1].body["messages"][0]["content"]

    (tmp_path / "artifacts").mkdir()
    path, service = tmp_path / "artifacts" / "expand.json", serve("--artifact", tmp_path / "artifacts")
    write_artifact(path, "Be first.")
    eventually(lambda: "Be first." in instructions())

    path.write_text(path.read_text()[:100])
    assert "not JSON" in eventually(lambda: service.get("/v1/status").json()["reload_error"])
    refused = service.post("/v1/reload")
    assert (refused.status_code, "expand.json" in refused.json()["error"]) == (409, True)
    assert "Be first." in instructions()

    write_artifact(path, "Be second.")
    assert service.post("/v1/reload").ok
    assert "Be second." in instructions()
    service.process.send_signal(signal.SIGHUP)
    eventually(lambda: "Changed: none" in service.log)


def test_one_bad_artifact_holds_back_the_good_ones(served, tmp_path):
    rewright = Rewright(artifact=tmp_path)
    before = rewright.pipeline("expand").artifact
    write_artifact(tmp_path / "expand.json", "Be brief.")
    (tmp_path / "search.json").write_text("{}")
    with pytest.raises(SetupError, match=r"search\.json"):
        rewright.reload()
    assert rewright.pipeline("expand").artifact == before
    (tmp_path / "search.json").unlink()
    assert (rewright.reload(), rewright.reload()) == (["expand"], [])


def test_schemathesis_finds_no_server_error(served, serve, monkeypatch, tmp_path):
    monkeypatch.setenv("REWRIGHT_TOKEN", "s3cret")
    service = serve("--keep", "pairs,reasoning")
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = f"--checks {checks} --phases coverage,fuzzing --max-examples 15 --seed 1 --suppress-health-check all"
    line = [Path(sys.executable).with_name("schemathesis"), "run", f"{service.url}/openapi.json", *options.split()]
    done = subprocess.run([*line, "-H", "Authorization: Bearer s3cret"], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr
    assert served.requests
    assert "Traceback" not in service.log


@pytest.mark.model
def test_the_embedded_engine_is_started_again_after_a_crash_and_ends_with_the_service(serve, asked, eventually):
    def engines():
        tasks = Path(f"/proc/{service.process.pid}/task").iterdir()
        return [int(child) for task in tasks for child in (task / "children").read_text().split()]

    def has_ended(number):
        try:
            return Path(f"/proc/{number}/stat").read_text().split()[2] == "Z"
        except OSError:
            return True

    if not Path("/proc/thread-self/children").exists():
        pytest.skip("this system does not list a process's children")
    service = serve("--model", "smollm2-135m", "--artifact", "none", "--load", "expand")
    [first] = engines()
    os.kill(first, signal.SIGKILL)
    eventually(lambda: has_ended(first))
    assert service.post("/v1/expand", asked).json()["meta"]["completion_tokens"] > 0
    [second] = engines()
    url = service.url
    service.kill()
    eventually(lambda: has_ended(second))
    with pytest.raises(requests.ConnectionError):
        requests.get(url, timeout=5)
