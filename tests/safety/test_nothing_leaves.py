"""Every address here is a stub on loopback. No request is let out in order to see it."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

import dspy
import pytest
from scripted_server import LocalServer, follow_up, resolving

from rewright import Rewright


@pytest.fixture
def python(tmp_path):
    def run(program):
        done = subprocess.run(
            [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    return run


@pytest.fixture
def bystander():
    with LocalServer() as running:
        running.behaviour = lambda exchange: exchange.reply(502, b"")
        yield running


def test_onnx_runtime_is_told_to_send_no_telemetry_before_it_is_imported(python, monkeypatch, tmp_path):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    (tmp_path / "onnxruntime.py").write_text("import os; print(os.environ.get('ORT_DISABLE_TELEMETRY'))")
    assert python("import rewright.runtime.backends.onnx.engine") == ["1"]


def test_a_users_own_lm_fetches_no_price_list(python, server, bystander, monkeypatch):
    monkeypatch.setenv("LITELLM_MODEL_COST_MAP_URL", bystander.url)
    monkeypatch.delenv("LITELLM_LOCAL_MODEL_COST_MAP")
    server.behaviour = resolving
    program = f"""if True:
        import dspy
        from rewright import Rewright
        lm = dspy.LM("openai/any", api_base="{server.url}", api_key="k", model_type="chat")
        rewright = Rewright(lm)
        print(rewright.run("expand", {follow_up("Redis")}).meta.status)
        with dspy.context(lm=lm):
            print(rewright.pipeline("expand").program(**{follow_up("Redis")}).status)"""
    assert (python(program), bystander.requests) == (["ok", "ok"], [])


@pytest.mark.parametrize("model", ["openai/gpt-4o", dspy.LM("openai/gpt-4o")], ids=["named", "own"])
def test_openai_is_told_to_keep_no_conversation(model, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "k")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    said = {"type": "message", "content": [{"type": "output_text", "text": "Is Redis free?"}]}
    server.behaviour = lambda exchange: exchange.json({"status": "completed", "output": [said]})
    assert Rewright(model).run("expand", follow_up("Redis")).meta.status == "ok"
    assert [(exchange.path, exchange.body.get("store")) for exchange in server.requests] == [("/responses", False)]


@pytest.fixture
def proxied(bystander, monkeypatch):
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.setenv(name, "intranet.example")
    monkeypatch.setenv("http_proxy", bystander.url)
    return bystander


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_model_on_this_machine_is_not_reached_through_a_proxy(host, server, proxied):
    server.behaviour, address = resolving, f"http://{host}:{server.server_port}"
    own = dspy.LM("openai/any", api_base=address, api_key="k", model_type="chat", num_retries=0)
    for rewright in (Rewright("openai/any", api_base=address), Rewright(own)):
        assert rewright.run("expand", follow_up("Redis")).meta.status == "ok"
        assert asyncio.run(rewright.arun("expand", follow_up("Redis"))).meta.status == "ok"
    assert (proxied.requests, os.environ["NO_PROXY"]) == ([], "intranet.example")


def test_a_model_elsewhere_still_is(proxied):
    proxied.behaviour = resolving
    assert Rewright("openai/any", api_base="http://model.invalid").run("expand", follow_up("Redis")).meta.status == "ok"


def test_nor_is_an_mlflow_server_on_this_machine(server, proxied, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.url)
    server.behaviour = lambda exchange: exchange.reply(404, b"{}")
    with pytest.raises(Exception, match="cannot load"):
        Rewright("openai/any", api_base=server.url, artifact="models:/chats/1")
    assert (bool(server.requests), proxied.requests) == (True, [])


def test_traces_go_to_mlflow_and_not_to_the_hosts_collector(served, bystander, tmp_path, monkeypatch):
    from mlflow import MlflowClient

    from rewright import evaluate_task

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", bystander.url)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf")
    served.behaviour = resolving
    evaluate_task("expand", [follow_up("Redis") | {"rewritten": "Is Redis free?"}], trace=True)
    client = MlflowClient(f"sqlite:///{tmp_path}/mlflow.db")
    [trace] = client.search_traces(locations=[client.get_experiment_by_name("rewright").experiment_id])
    assert "Is Redis free?" in trace.data.response
    assert (bystander.requests, os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"]) == ([], bystander.url)


def test_a_new_ray_cluster_has_no_cause_to_ask_a_metadata_address(tmp_path, monkeypatch):
    """No cluster starts. In its place runs the one line of Ray's that would ask, with the asking taken out."""
    import ray
    from ray._common.usage import usage_lib

    from rewright.cluster.connection import connected

    asked, homes = [], []

    def start(**options):
        homes.append(Path.home())
        usage_lib.get_cluster_config_to_report(str(Path("~/ray_bootstrap_config.yaml").expanduser()))

    monkeypatch.setattr(usage_lib, "get_cloud_from_metadata_requests", lambda: asked.append("metadata") or "unknown")
    monkeypatch.setattr(ray, "init", start)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    with connected(""):
        assert Path.home() == tmp_path
    assert (asked, list(tmp_path.iterdir()), homes[0].exists()) == ([], [], False)
