import json

import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families
from scripted_server import CHAIN, WORKING

from rewright import Rewright
from rewright.runtime.tasks import TASKS
from rewright.service import create_app


@pytest.mark.parametrize("task", TASKS)
def test_each_task_gives_what_python_gives_and_falls_back_on_a_dead_model(task, client, served):
    request, reply = WORKING[task]
    served.behaviour = lambda exchange: exchange.reply(400, b"{}")
    assert client.post(f"/v1/{task}", json=request).json()["meta"]["status"] == "fallback"
    served.says(reply)
    over_http, in_python = client.post(f"/v1/{task}", json=request).json(), Rewright().run(task, request).model_dump()
    assert over_http.pop("meta")["status"] == in_python.pop("meta")["status"] != "fallback"
    assert over_http == in_python


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"question": ', 422, "not JSON: Expecting value at character 14"),
        (b"", 422, "empty"),
        (b"[]", 422, "must be a JSON object"),
        (b"null", 422, "must be a JSON object"),
        (b'{"question": "\xff"}', 422, "not UTF-8"),
        (b'{"question": NaN}', 422, "number"),
        pytest.param(b"[" * 100_000, 422, "nested too deeply", id="deep"),
        (b'{"question": 5}', 422, "question: Input should be a valid string"),
        (b'{"question": " "}', 422, "question: must not be empty"),
        (b'{"question": "\\ud800"}', 422, "question"),
        (b'{"question": "a", "\\ud800": 1}', 422, "nicode"),
        (b'{"question": "a", "histroy": []}', 422, "histroy: unknown field"),
        (b'{"question": "a", "history": [{"content": "b"}]}', 422, "history.0.role"),
        pytest.param(json.dumps({"question": "a" * 8001}).encode(), 422, "question: String should have at", id="long"),
        pytest.param(b'{"question": "a", "history": [%s0]}' % (b"0," * 900_000), 422, "history.0: ", id="many"),
        pytest.param(b" " * 2**21 + b"{}", 413, "over 2 MB", id="large"),
    ],
)
def test_bad_input_gets_its_cause(body, status, cause, client, served):
    reply = client.post("/v1/expand", content=body)
    assert (reply.status_code, served.requests) == (status, [])
    assert cause in reply.json()["error"]
    assert " more" not in reply.json()["error"]
    assert reply.json()["request_id"] == reply.headers["X-Request-ID"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_file_may_be_posted_as_curl_does(encoding, client):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    reply = client.post("/v1/expand", content='{"question": "Ով է նա"}\r\n'.encode(encoding), headers=form)
    assert reply.json()["rewritten"] == "Ով է նա"


def test_a_request_names_nothing_for_the_server_to_open(client, served, tmp_path):
    profile = tmp_path / "profile.yaml"
    profile.write_text("entities: [secrets]")
    ids = {"user_id": "a", "session_id": "s"}
    named = [
        ("analyze", {"query": "a", "domain": str(profile)}),
        ("assistant/ask", {"query": "a", "domain": str(profile), **ids}),
        ("corrections", {"task": "analyze", "request": {"query": "a", "domain": str(profile)}, "corrected": "b"}),
        ("plan", {"query": "a", "case": str(tmp_path)}),
        ("answer", {"question": "a", "files": [str(profile)]}),
        ("search", {"question": "a", "persona": str(profile)}),
        ("reload", {"artifact": str(profile)}),
        *(("expand", {"question": "a", name: served.url}) for name in ("model", "api_base", "artifact", "store")),
    ]
    assert {client.post(f"/v1/{path}", json=body).status_code for path, body in named} == {422}
    picture = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": served.url}}]}]
    assert client.post("/v1/expand", json={"question": "What is it?", "history": picture}).status_code == 200
    assert client.get("/playground/..%2Fapp.py").status_code == 404
    assert served.requests == []


def test_the_token_guards_every_route_but_the_probes_and_pages(rewright):
    client = TestClient(create_app(rewright, token="s3cret"))
    paths = client.get("/openapi.json").json()["paths"]
    guarded = [(method, path) for path, methods in paths.items() for method in methods if not path.endswith("z")]
    assert len(guarded) > len(TASKS)
    for given, cause in (
        (None, "missing"),
        ("Basic s3cret", "missing"),
        ("Bearer s3cre", "wrong"),
        (b"Bearer \xff", "wrong"),
    ):
        for method, path in [*guarded, ("get", "/metrics")]:
            reply = client.request(method, path, content=b"{", headers={"Authorization": given} if given else {})
            assert (reply.status_code, cause in reply.json()["error"]) == (401, True)
    assert client.get("/v1/status", headers={"Authorization": "bearer s3cret"}).status_code == 200
    assert {client.get(path).status_code for path in ("/", "/docs", "/healthz")} == {200}


def test_with_no_token_another_sites_page_is_refused(rewright):
    client = TestClient(create_app(rewright), base_url="http://localhost:8000")
    headers = (
        {},
        {"Origin": "http://localhost:8000"},
        {"Host": "[::1]:8000"},
        {"Origin": "null"},
        {"Host": "a.example"},
    )
    assert [client.get("/v1/status", headers=one).status_code for one in headers] == [200, 200, 200, 403, 403]


def test_a_task_that_the_model_cannot_do_falls_back_and_says_why():
    with TestClient(create_app(Rewright("fast"), load=[]), base_url="http://localhost") as client:
        plan = client.post("/v1/plan", json={"query": "heat pumps"}).json()
        expansion = client.post("/v1/expand", json=WORKING["expand"][0]).json()
    assert (plan["queries"][0], "not trained for plan" in plan["meta"]["reason"]) == ("heat pumps", True)
    assert (expansion["rewritten"], expansion["meta"]["status"]) == ("Is it free?", "fallback")


def test_a_callers_request_id_is_kept_only_if_it_is_plain(client):
    given = ("trace-1", "<b> c", "a" * 200)
    assert [client.get("/healthz", headers={"X-Request-ID": one}).headers["X-Request-ID"] == one for one in given] == [
        True,
        False,
        False,
    ]


def test_metrics_count_results_and_hold_no_users_text(client, served):
    served.says(WORKING["expand"][1])
    client.post("/v1/expand", json=WORKING["expand"][0])
    client.post("/v1/expand", json={})
    client.get("/v1/history?user_id=private&session_id=private")
    client.get("/private")
    text = client.get("/metrics").text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    found = {(one.name.removeprefix("rewright_"), *sorted(one.labels.values())): one.value for one in samples}
    assert found["results_total", "expand", "ok"] == found["result_seconds_count", "expand"] == 1
    assert (found["http_requests_total", "/v1/expand", "422"], found["tokens_total", "expand", "prompt"]) == (1, 70)
    assert "private" not in text


def test_a_results_reasoning_is_parsed_and_checked(client):
    good, bad = (client.post("/v1/explain", json={"result": {"thinking": one}}) for one in (CHAIN, "F2 > C1: so"))
    assert good.json()["decisions"][0]["reasoning"]["conclusions"][0]["premises"] == ["F1"]
    assert bad.json()["decisions"][0]["is_faulty"]
    assert client.post("/v1/explain", content=b'{"result": {"reasoning": "\\ud800"}}').status_code == 422
