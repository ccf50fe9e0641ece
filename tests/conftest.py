import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import pytest
import requests
from huggingface_hub import constants
from hypothesis import HealthCheck, settings
from scripted_server import LocalServer

from rewright import Rewright

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=100, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

# These cannot share an environment with the other tests' packages, so `make test` runs them in one of their own.
collect_ignore = [f"integrations/test_{name}.py" for name in ("gpt_researcher", "litellm") if not find_spec(name)]


@pytest.fixture(autouse=True)
def own_environment(request, monkeypatch, tmp_path):
    """No test sees the developer's settings, and only those marked `model` see the model cache or the hub."""
    real_model = request.node.get_closest_marker("model")
    for name in list(os.environ):
        kept = real_model and name == "REWRIGHT_CACHE_DIR"
        if name.startswith(("REWRIGHT_", "OPENAI_", "ANTHROPIC_", "LITELLM_")) and not kept:
            monkeypatch.delenv(name)
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")  # As importing Rewright had set it.
    monkeypatch.setenv("NO_PROXY", f"127.0.0.1,{os.environ.get('NO_PROXY', '')}")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("REWRIGHT_STORE", str(tmp_path / "history.db"))
    if real_model and "PYTEST_XDIST_WORKER" in os.environ:
        monkeypatch.setenv("REWRIGHT_THREADS", "1")  # Two models that each took every core would both crawl.
    if not real_model:
        monkeypatch.setenv("REWRIGHT_CACHE_DIR", str(tmp_path / "cache"))
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)  # It reads the variable only when it is imported.


@pytest.fixture
def server():
    with LocalServer() as running:
        yield running


@pytest.fixture
def served(server, monkeypatch):
    """Points Python and the command at the local server."""
    monkeypatch.setenv("REWRIGHT_MODEL", "openai/scripted")
    monkeypatch.setenv("REWRIGHT_API_BASE", f"{server.url}/v1")
    return server


@pytest.fixture
def rewright(served):
    return Rewright()


@pytest.fixture
def history():
    return [{"role": "user", "content": "Who runs Nvidia?"}, {"role": "assistant", "content": "Jensen Huang."}]


@pytest.fixture
def command(tmp_path):
    """Runs the real command, in a folder of its own."""

    def run(*arguments, stdin=b""):
        done = subprocess.run(
            [sys.executable, "-m", "rewright", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            cwd=tmp_path,
            timeout=600,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def program():
    """Finds a program that is no Python package. Without it a test is skipped, or in CI fails."""

    def find(*names):
        if found := next(filter(None, map(shutil.which, names)), None):
            return found
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        return stop(f"{names[0]} is not installed; `make programs` installs it")

    return find


@pytest.fixture
def eventually():
    def wait(condition):
        for _ in range(6_000):
            if found := condition():
                return found
            time.sleep(0.02)
        pytest.fail("it never came about")

    return wait


class Service:
    """A real `rewright serve`."""

    def __init__(self, arguments, log):
        self.log_file = log
        with log.open("wb") as file:
            line = [sys.executable, "-m", "rewright", "serve", "--port", "0", *map(str, arguments)]
            self.process = subprocess.Popen(line, stderr=file, cwd=log.parent)

    @property
    def log(self):
        return self.log_file.read_text()

    @property
    def url(self):
        assert self.process.poll() is None, self.log
        return (found := re.search(r"is at http://\S+:(\d+)\n", self.log)) and f"http://127.0.0.1:{found[1]}"

    def get(self, path, **options):
        return requests.get(self.url + path, timeout=120, **options)

    def post(self, path, body=None, **options):
        return requests.post(self.url + path, json=body, timeout=120, **options)

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def serve(tmp_path, eventually):
    """Starts the service, and waits until it is ready."""
    with ExitStack() as running:

        def start(*arguments):
            service = Service(arguments, tmp_path / f"serve-{time.monotonic_ns()}.log")
            running.callback(service.kill)
            eventually(lambda: service.url and service.get("/readyz").ok)
            return service

        yield start


@pytest.fixture
def client(rewright):
    from fastapi.testclient import TestClient

    from rewright.service import create_app

    with TestClient(create_app(rewright), base_url="http://localhost") as started:
        yield started


@pytest.fixture(scope="session")
def installed_example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own_task")
    source = shutil.copytree(Path(__file__).parents[1] / "examples" / "own_task", folder / "source")
    install = ["install", "--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", folder / "packages"]
    subprocess.run([sys.executable, "-m", "pip", *install, source], check=True)
    return folder / "packages"


@pytest.fixture
def own_task(installed_example, monkeypatch):
    """New processes have the task `title`."""
    monkeypatch.setenv("PYTHONPATH", str(installed_example))
