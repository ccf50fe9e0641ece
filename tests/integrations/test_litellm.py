"""DSPy sends through LiteLLM whatever its own clients cannot, such as a request with further headers."""

import asyncio
import os

import dspy
import pytest
from scripted_server import LocalServer, follow_up, resolving

from rewright import Rewright

REDIS = follow_up("Redis")


@pytest.fixture
def rewright(server):
    server.keeps_connections, server.behaviour = True, resolving
    options = {"model_type": "chat", "temperature": 0, "num_retries": 0, "extra_headers": {"X-Team": "search"}}
    return Rewright(dspy.LM("openai/any", api_base=server.url, api_key="k", **options), timeout=120)


def test_it_passes_no_proxy_and_a_child_has_its_own_connection(rewright, server, monkeypatch):
    with LocalServer() as proxy:
        for name, value in {"http_proxy": proxy.url, "NO_PROXY": "", "no_proxy": ""}.items():
            monkeypatch.setenv(name, value)
        assert [rewright.run("expand", REDIS).meta.status for _ in range(2)] == ["ok", "ok"]
        if not (child := os.fork()):
            os._exit(rewright.run("expand", REDIS).meta.status != "ok")
        assert os.waitpid(child, 0)[1] == 0
        assert asyncio.run(rewright.arun("expand", REDIS)).meta.status == "ok"
    first, second, childs, _ = (exchange.client_address for exchange in server.requests)
    assert (first == second != childs, proxy.requests, server.requests[0].headers["X-Team"]) == (True, [], "search")


def test_a_refused_parameter_is_dropped_and_an_aborted_reply_is_not_used(rewright, server):
    def choosy(exchange):
        if "temperature" in exchange.body:
            return exchange.refuse(400, "Unsupported value: 'temperature'")
        return exchange.chat("Is Redis free?", "abort")

    server.behaviour = choosy
    assert "cut off" in rewright.run("expand", REDIS).meta.reason
