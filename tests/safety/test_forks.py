"""Each program runs in a process of its own, so that it can fork, and so that a child which hangs fails the test."""

import contextlib
import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from scripted_server import resolving

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")

OPENING = """
import asyncio, json, os, sys, threading
import dspy
from rewright import Rewright

def order(number):
    return {"question": "Is it free?", "history": [{"role": "user", "content": f"Tell me about order {number}."}]}

def fork(work):
    "The child ends as a program does, with its exit handlers and destructors."
    if not (child := os.fork()):
        work()
        sys.exit(0)
    return child

def join(*children):
    assert [os.waitpid(child, 0)[1] for child in children] == [0] * len(children)

def say(*values):
    os.write(1, json.dumps(values).encode() + b"\\n")
"""


@contextlib.contextmanager
def with_its_children(arguments, folder, **options):
    with subprocess.Popen([sys.executable, *arguments], cwd=folder, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def forking(tmp_path):
    def run(program):
        with with_its_children(["-c", OPENING + textwrap.dedent(program)], tmp_path, stdout=subprocess.PIPE) as process:
            said = process.communicate(timeout=90)[0]
        assert process.returncode == 0
        return list(map(json.loads, said.splitlines()))

    return run


@pytest.fixture
def kept_alive(served):
    served.keeps_connections, served.behaviour = True, resolving
    return served


OWN_LM = "dspy.LM('openai/scripted', api_base=os.environ['REWRIGHT_API_BASE'], api_key='k', model_type='chat'"


@pytest.mark.parametrize("model", ["None", f"{OWN_LM})"], ids=["named", "own"])
def test_no_child_gets_a_reply_that_was_meant_for_another(model, kept_alive, forking):
    said = forking(f"""
        rewright = Rewright({model}, timeout=5)
        rewright.run("expand", order(1))
        def ask(first):
            for number in range(first, first + 10):
                say(number, rewright.run("expand", order(number)).rewritten)
        children = [fork(lambda: ask(first)) for first in (100, 200, 300, 400)]
        ask(500)
        join(*children)
    """)
    assert len(said) == 50
    assert [one for one in said if one[1] != f"Is {one[0]} free?"] == []
    assert len({exchange.client_address for exchange in kept_alive.requests}) == 5


def test_a_fork_in_the_middle_of_other_threads_work_leaves_no_lock_held(kept_alive, forking):
    said = forking("""
        rewright, stop = Rewright(keep="pairs"), threading.Event()
        def ask(number):
            rewright.store.append("ana", number, order(number)["history"])
            rewright.search("Is it free?")
            return rewright.expand("Is it free?", user_id="ana", session_id=number)
        def busy():
            while not stop.is_set():
                ask(1)
        ask(1)
        threads = [threading.Thread(target=busy) for _ in range(3)]
        [thread.start() for thread in threads]
        for number in range(100, 115):
            join(fork(lambda: (say(number, ask(number).rewritten), os._exit(0))))
        stop.set()
    """)
    assert said == [[number, f"Is {number} free?"] for number in range(100, 115)]


def test_a_childs_turns_outlive_its_parents_closing_of_the_store(served, forking, tmp_path):
    forking("""
        store, (closed, tell) = Rewright().store, os.pipe()
        store.append("ana", "s", result_summary="parent")
        def write():
            os.read(closed, 1)
            for number in range(20):
                store.append("ana", "s", result_summary=f"child {number}")
            os._exit(0)
        child = fork(write)
        store.close()
        os.write(tell, b"!")
        join(child)
    """)
    with contextlib.closing(sqlite3.connect(tmp_path / "history.db")) as database:
        assert database.execute("SELECT count(*) FROM rewright_turns").fetchone() == (21,)


def test_a_store_in_memory_survives_a_fork_on_both_sides(served, forking):
    said = forking("""
        store = Rewright(store=":memory:").store
        store.append("ana", "s", result_summary="before")
        join(fork(lambda: say(len(store.history("ana", "s")))))
        say(len(store.history("ana", "s")))
    """)
    assert said == [[1], [1]]


@pytest.mark.model
@pytest.mark.parametrize(
    ("model", "engine"), [("fast", "thread"), *(("smollm2-135m", one) for one in ("thread", "process"))]
)
def test_an_embedded_model_answers_in_a_child_which_then_ends(model, engine, forking, monkeypatch):
    monkeypatch.setenv("REWRIGHT_ENGINE", engine)
    monkeypatch.setenv("REWRIGHT_THREADS", "2")
    said = forking(f"""
        rewright = Rewright("{model}", artifact=None if "{model}" == "fast" else "none").load("expand")
        pipeline = rewright.pipeline("expand")
        held = pipeline.model.load()
        def ask():
            with dspy.context(lm=held):
                bare = asyncio.run(pipeline.program.acall(**order(7)))
            result = asyncio.run(rewright.arun("expand", order(7)))
            say(result.rewritten, bare.rewritten, result.meta.completion_tokens > 0)
        ask()
        join(fork(ask), fork(lambda: None))
        ask()
    """)
    assert said == [[said[0][0], said[0][0], True]] * 3


@pytest.mark.model
@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system cannot pin threads")
def test_an_embedded_model_does_not_hang_when_other_workers_leave_its_threads_one_core(forking, monkeypatch):
    monkeypatch.setenv("REWRIGHT_THREADS", "2")
    monkeypatch.delenv("GOMP_SPINCOUNT", raising=False)
    said = forking("""
        rewright = Rewright("smollm2-135m", artifact="none").load("expand")
        rewright.run("expand", order(1))
        for thread in os.listdir("/proc/self/task"):
            os.sched_setaffinity(int(thread), {min(os.sched_getaffinity(0))})
        say(*(rewright.run("expand", order(number)).meta.completion_tokens > 0 for number in (2, 3, 4)))
    """)
    assert said == [[True] * 3]


APPLICATION = """
import asyncio
from rewright import Rewright
from rewright.service import create_app

rewright = Rewright().load("expand")
request = {"question": "Is it free?", "history": [{"role": "user", "content": "Tell me about order 1."}]}
rewright.run("expand", request)
asyncio.run(rewright.arun("expand", request))
rewright.store.append("ana", "s", result_summary="before the fork")
asgi = create_app(rewright)

def wsgi(environ, start_response):
    import json
    result = rewright.run("expand", json.load(environ["wsgi.input"]))
    start_response("200 OK", [])
    return [result.model_dump_json().encode()]
"""


@pytest.mark.parametrize(
    ("model", "application"),
    [("served", "wsgi"), pytest.param("fast", "asgi", marks=pytest.mark.model)],
)
def test_gunicorn_with_preload_crosses_no_reply_and_stops_cleanly(model, application, request, monkeypatch, tmp_path):
    if model == "served":
        server = request.getfixturevalue("kept_alive")
        # At first it is slow, so that all workers are waiting on it at once.
        server.behaviour = lambda exchange: (time.sleep(0.3 * (len(server.requests) < 12)), resolving(exchange))
    else:
        monkeypatch.setenv("REWRIGHT_MODEL", model)
    (tmp_path / "app.py").write_text(APPLICATION)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))  # For gunicorn's control socket.
    listener = socket.create_server(("127.0.0.1", 0))
    url, worker = f"http://127.0.0.1:{listener.getsockname()[1]}/v1/expand", "uvicorn.workers.UvicornWorker"
    arguments = [
        "-m",
        "gunicorn",
        "--preload",
        "-w",
        "4",
        "-b",
        f"fd://{listener.fileno()}",
        "--graceful-timeout",
        "90",
    ]
    arguments += ["-k", worker if application == "asgi" else "sync", f"app:{application}"]

    def ask(number):
        body = {"question": "Is it late?", "history": [{"role": "user", "content": f"Track {number}."}]}
        body["question"] = "Is it free?" if model == "served" else body["question"]
        return requests.post(url, json=body, timeout=90).json()

    with listener, with_its_children(arguments, tmp_path, pass_fds=[listener.fileno()]) as gunicorn:
        assert "2999" in ask(2999)["rewritten"]  # Alone, since a second request could start the thread that it lacks.
        with ThreadPoolExecutor(64) as pool:
            results = dict(zip(numbers := range(3000, 4000), pool.map(ask, numbers), strict=True))
        gunicorn.terminate()
        assert gunicorn.wait(60) == 0
    assert [one for number, one in results.items() if str(number) not in one["rewritten"]] == []
