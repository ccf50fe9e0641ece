import asyncio
import json
import random
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from scripted_server import follow_up, resolving


@pytest.fixture
def held(served):
    """The model answers once this is set."""
    free = threading.Event()
    served.behaviour = lambda exchange: (free.wait(), resolving(exchange))
    yield free
    free.set()


def test_a_full_queue_refuses_only_its_own_task_and_a_caller_who_leaves_frees_a_place(serve, served, held, eventually):
    service, body = serve("--queue", 2), json.dumps(follow_up("Redis")).encode()
    with ThreadPoolExecutor() as pool, socket.create_connection(("127.0.0.1", urlsplit(service.url).port)) as leaver:
        staying = pool.submit(service.post, "/v1/expand", follow_up("Kafka"))
        leaver.sendall(
            b"POST /v1/expand HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
        )
        eventually(lambda: len(served.requests) == 2)
        refused = service.post("/v1/expand", {"question": "Why?"})
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        assert "the queue for expand is full" in refused.json()["error"]
        assert service.post("/v1/search", {"question": "Thanks!"}).ok
        assert all(service.get(path).ok for path in ("/healthz", "/readyz", "/v1/status"))
        assert 'code="429",route="/v1/expand"} 1.0' in service.get("/metrics").text
        leaver.close()
        eventually(lambda: service.post("/v1/expand", {"question": "Why?"}).ok)
        assert not staying.done()
        held.set()
        assert staying.result().json()["rewritten"] == "Is Kafka free?"
    assert "Traceback" not in service.log


def test_refused_requests_take_no_place(serve, served):
    service = serve("--queue", 1)
    for body in ({"question": 5}, {"question": "a" * 2**21}, None) * 2:
        assert service.post("/v1/expand", body).status_code in (413, 422)
    assert service.post("/v1/expand", {"question": "Why?"}).ok


def test_requests_at_once_share_nothing(served, client, rewright):
    def out_of_order(exchange):
        time.sleep(random.Random(exchange.prompt).random() / 10)
        if "7." in exchange.prompt:
            exchange.reply(400, b"{}")
        else:
            resolving(exchange)

    async def all_at_once():
        return await asyncio.gather(*(rewright.arun("expand", request) for request in requests))

    served.behaviour = out_of_order
    requests = [follow_up(f"Tool{number}") for number in range(64)]
    wanted = [("Is it free?", 1, 0) if number % 10 == 7 else (f"Is Tool{number} free?", 1, 9) for number in range(64)]
    with ThreadPoolExecutor(64) as pool:
        by_caller = [
            list(pool.map(lambda request: client.post("/v1/expand", json=request).json(), requests)),
            list(pool.map(lambda request: rewright.run("expand", request).model_dump(), requests)),
            [result.model_dump() for result in asyncio.run(all_at_once())],
        ]
    for results in by_caller:
        assert [
            (one["rewritten"], one["meta"]["model_calls"], one["meta"]["completion_tokens"]) for one in results
        ] == wanted
