"""On a real Ray cluster, which the command starts on this machine."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pyarrow
import pytest
from faults import KEY
from pyarrow import parquet
from scripted_server import follow_up, resolving

from rewright import SetupError
from rewright.cluster.serving import application

# One cluster at a time is all that two cores can hold.
pytestmark = pytest.mark.xdist_group("ray")


@pytest.fixture(autouse=True)
def ray_folder(monkeypatch):
    """It is short, since Ray puts its sockets there."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for name in ("RAY_TMPDIR", "HOME"):
            monkeypatch.setenv(name, folder)
        # Without this file, Ray asks the cloud providers' metadata addresses where it runs, even with statistics off.
        # The command sees to that itself, but one test starts its own cluster, and no fault of ours may let one out.
        Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
        monkeypatch.delenv("RAY_ADDRESS", raising=False)
        monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        monkeypatch.setenv("REWRIGHT_API_KEY", KEY)
        yield Path(folder)
        logs = [file for file in Path(folder).glob("ray/session_*/logs/**/*") if file.is_file()]
        assert [file.name for file in logs if KEY.encode() in file.read_bytes()] == []


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def end(processes):
    """Two of Ray's own agents outlive a command that is killed."""
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def killing_its_caller_at(subject, ancestor):
    """The model's server kills the worker that asks about `subject`, once, so the kill is sure to come midway."""
    killed = []

    def behaviour(exchange):
        if f"{subject}." not in exchange.prompt or killed:
            return resolving(exchange)
        for process in psutil.Process(ancestor()).children(recursive=True):
            if is_alive(process) and any(one.laddr == exchange.client_address for one in process.net_connections()):
                killed.append(process.cmdline()[0])
                return process.kill()
        return None

    return behaviour, killed


def test_a_batch_survives_the_death_of_a_worker_and_then_its_own(served, command, tmp_path, ray_folder, eventually):
    requests = [{"id": number} | follow_up(f"Tool{number}") for number in range(120)]
    requests[3]["question"] = " "
    parquet.write_table(pyarrow.Table.from_pylist(requests), tmp_path / "in.parquet")
    arguments = ["run", "expand", "in.parquet", "--ray", "--workers", "2", "--out", "out.parquet"]
    killing, killed = killing_its_caller_at("Tool30", lambda: running.pid)
    free = threading.Event()
    served.behaviour = lambda exchange: free.wait() if "Tool110." in exchange.prompt else killing(exchange)
    unfinished = tmp_path / "out.parquet.unfinished.jsonl"
    with subprocess.Popen([sys.executable, "-m", "rewright", *arguments], cwd=tmp_path) as running:
        try:
            eventually(lambda: unfinished.exists() and '"id": 40,' in unfinished.read_text())
            cluster = psutil.Process(running.pid).children(recursive=True)
            homes = {one.environ()["HOME"] for one in cluster if "dashboard.py" in " ".join(one.cmdline())}
            workers = [one for one in cluster if is_alive(one) and "Map" in one.name()]
        finally:
            running.kill()
    assert killed[0].startswith("ray::Map")
    assert workers
    [home] = map(Path, homes)
    assert (home / "ray_bootstrap_config.yaml").exists()
    assert not (ray_folder / ".ray").exists()
    shutil.rmtree(home)
    eventually(lambda: not any(map(is_alive, workers)))
    end(cluster)
    served.behaviour = resolving
    free.set()
    done = command(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    rows = parquet.read_table(tmp_path / "out.parquet").to_pylist()
    assert [(row["id"], row["rewritten"]) for row in rows] == [
        (n, None if n == 3 else f"Is Tool{n} free?") for n in range(120)
    ]
    assert "question: must not be empty" in rows[3]["error"]


def test_a_running_cluster_is_joined_and_only_results_reach_stdout(
    served, command, monkeypatch, ray_folder, eventually
):
    served.behaviour, killed = killing_its_caller_at("Tool10", lambda: cluster.pid)
    head = "import ray, sys; print(ray.init(include_dashboard=False).address_info['gcs_address'], flush=True); input()"
    clean = {name: value for name, value in os.environ.items() if not name.startswith("REWRIGHT_")}
    with subprocess.Popen(
        [sys.executable, "-c", head], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=clean
    ) as cluster:
        address = next(line.strip() for line in cluster.stdout if line.startswith("127."))
        monkeypatch.setenv("RAY_AUTH_MODE", "token")
        lines = "\n".join(json.dumps(follow_up(f"Tool{number}")) for number in range(20))
        done = command("run", "expand", "--ray", address, stdin=lines.encode())
        cluster.communicate("\n")
    assert [json.loads(line)["rewritten"] for line in done.stdout.splitlines()] == [
        f"Is Tool{n} free?" for n in range(20)
    ]
    assert killed
    assert KEY in served.requests[0].headers["Authorization"]


def test_the_service_survives_the_death_of_a_replica(served, serve, monkeypatch, ray_folder, eventually):
    monkeypatch.setenv("REWRIGHT_TOKEN", "open-sesame")
    monkeypatch.setenv("REWRIGHT_STORE", "~/history.db")
    service, token = serve("--ray", "--replicas", 2), {"Authorization": "Bearer open-sesame"}
    served.behaviour, killed = killing_its_caller_at("Tool20", lambda: service.process.pid)

    def replicas():
        children = psutil.Process(service.process.pid).children(recursive=True)
        return [one for one in children if is_alive(one) and "ServeRepli" in one.name()]

    def ask_again_if_lost(number):
        for _ in range(3):
            reply = service.post("/v1/expand", follow_up(f"Tool{number}"), headers=token)
            if reply.status_code < 500:
                break
        return reply.json()["rewritten"]

    assert service.post("/v1/expand", follow_up("Redis")).status_code == 401
    assert service.post("/v1/expand", {"question": "a" * 2**21}, headers=token).status_code == 413
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask_again_if_lost, range(60))) == [f"Is Tool{number} free?" for number in range(60)]
    assert killed[0].startswith("ray::ServeReplica")
    eventually(lambda: len(replicas()) == 2)
    assert (ray_folder / "history.db").exists()  # The replicas have the user's home, and not the cluster's.
    service.process.terminate()
    assert service.process.wait() == 0


def test_no_cluster_serves_conversations_to_anyone_by_default(served, command):
    with pytest.raises(SetupError, match="REWRIGHT_TOKEN"):
        application({})
    with pytest.raises(SetupError, match="replica: unknown field"):
        application({"replica": 2})
    done = command("serve", "--ray", "127.0.0.1:1")
    assert (done.returncode, "REWRIGHT_TOKEN" in done.stderr) == (1, True)
