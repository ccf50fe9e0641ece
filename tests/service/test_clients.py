"""The example callers in other languages, run as they are."""

import shutil
import subprocess
from pathlib import Path

import pytest

CLIENTS = Path(__file__).parents[2] / "examples" / "clients"


def run(*line, **options):
    done = subprocess.run(line, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize("language", ["typescript", "php", "curl"])
def test_a_client_rewrites_and_falls_back(language, program, served, serve, monkeypatch, tmp_path):
    monkeypatch.setenv("REWRIGHT_TOKEN", "s3cret")
    served.says("Where did Jensen Huang study?")
    service = serve()
    monkeypatch.setenv("REWRIGHT_URL", service.url)
    service.post("/v1/expand", {"question": "Why?", "known_answers": ["a"]}, headers={"Authorization": "Bearer s3cret"})
    if language == "typescript":
        folder = shutil.copytree(CLIENTS, tmp_path / "client", ignore=shutil.ignore_patterns("node_modules", "*.d.ts"))
        (folder / "node_modules").symlink_to(CLIENTS / "node_modules")
        for script in ("types", "build"):
            run(program("npm"), "run", script, cwd=folder)
        line = [program("node"), folder / "dist" / "expand.js"]
    elif language == "php":
        line = [program("php"), CLIENTS / "expand.php"]
    else:
        line = [program("curl") and program("jq") and "sh", CLIENTS / "expand.sh"]

    assert run(*line) == "Where did Jensen Huang study?"
    awkward = "Did he say \"$(ls)\" or '\\n'?"
    served.behaviour = lambda exchange: served.closing.wait()
    assert run(*line, awkward) == awkward
    assert awkward in served.last_prompt()
    monkeypatch.setenv("REWRIGHT_TOKEN", "wrong")
    assert run(*line) == "Where did he study?"
    service.kill()
    assert run(*line) == "Where did he study?"
