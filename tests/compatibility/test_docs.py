"""The Python and command examples of the user docs, run page by page. A scripted server stands in for every model.

A command that needs a download, a cluster, a public set or hours is checked against the parser, and not run.
"""

import contextlib
import csv
import inspect
import json
import re
import shlex
import shutil
import textwrap
from pathlib import Path
from pkgutil import resolve_name

import pytest
from fastapi.testclient import TestClient
from scripted_server import WORKING, follow_up

import rewright
from rewright.cli import _parsed, main
from rewright.runtime.backends.choice import choose_backend
from rewright.runtime.settings import server_settings
from rewright.runtime.tasks import TASKS
from rewright.service import create_app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?ms)^( *)```(python|sh)\n(.*?)^\1```")
ONLY_PARSED = re.compile(r"^(serve|distill|bench|models \w)|--ray|--data (dev|query|unclear)|student|\btitle\b")
HAS_ITS_OWN_TEST = re.compile("gpt_researcher|ticket_titles|TitleRequest")


@pytest.fixture
def folder(served, tmp_path, monkeypatch, history):
    """The files that the pages speak of."""
    replies = {task.program_type.signature.instructions[:60]: WORKING[name][1] for name, task in TASKS.items()}
    served.behaviour = lambda one: one.chat(replies.get(one.body["messages"][0]["content"][:60], "Be brief."))
    scripted = choose_backend("openai/scripted", server_settings(None, None), 60)
    for user in ("rewright.runtime.routes", "rewright.optimize.compile.models"):
        monkeypatch.setattr(f"{user}.choose_backend", lambda *_: scripted)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.chdir(tmp_path)
    requests = [follow_up(f"Topic{number}") for number in range(20)]
    examples = [one | {"rewritten": f"Is Topic{number} free?"} for number, one in enumerate(requests)]
    tables = {
        "requests": requests,
        "chats": examples,
        "theirs": examples,
        "questions": [{"id": "q7", "question": "Why?"}],
    }
    tables["documents"] = [{"id": 1, "text": "It is free."}]
    for name, rows in tables.items():
        Path(f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        with Path(f"{name}.csv").open("w", newline="") as file:
            cells = [[one if isinstance(one, str) else json.dumps(one) for one in row.values()] for row in rows]
            csv.writer(file).writerows([rows[0], *cells])
    for name in ("pool.ini", "deploy.log", "service.py", "design.md"):
        Path(name).write_text("Billing needs Postgres.")
    Path("chat.json").write_text(json.dumps(history))
    Path("library.yaml").write_text("entities: [members, loans]")
    for name in ("expand.json", "old.json", "new.json"):
        shutil.copy(TASKS["expand"].artifact, name)
    for name in ("examples", "benchmarks", "artifacts"):
        Path(name).symlink_to(ROOT / name)
    for number in range(6):
        rewright.Rewright().correct("expand", requests[number], corrected=examples[number]["rewritten"])


def names_in_scope(code, history):
    """What an example takes the reader to have."""
    names = {"Rewright": rewright.Rewright, "rewright": rewright.Rewright(), "text": "size = 5", "search": str.split}
    if "vector_store" in code:
        from langchain_core.embeddings import FakeEmbeddings
        from langchain_core.vectorstores import InMemoryVectorStore

        names["vector_store"] = InMemoryVectorStore.from_texts(["A passage."], FakeEmbeddings(size=4))
    if "index." in code:
        from llama_index.core import Document, Settings, SummaryIndex
        from llama_index.core.llms import MockLLM

        Settings.llm = MockLLM()
        names["index"] = SummaryIndex([Document(text="A passage.")])
    return names | {"history": history, "messages": history}


def commands(block):
    joined = re.sub(r"\\?\n +", " ", block)
    for line in joined.splitlines():
        for part in line.split(" && "):
            words = shlex.split(part, comments=True)
            yield [word for word in words if not re.match(r"[A-Z_]+=", word)]


def run_command(words):
    line = " ".join(words)
    if re.search(r"\[--|\bTASK\b", line):  # A synopsis.
        with contextlib.redirect_stdout(shown := Path("help").open("w+")), shown, pytest.raises(SystemExit):
            main([words[0], "--help"])
        assert [flag for flag in re.findall(r"--[\w-]+", line) if flag not in Path("help").read_text()] == []
        return
    words, _, out = (shlex.split(part) for part in shlex.join(words).partition(" '>' "))
    if ONLY_PARSED.search(line) or "--optimizer NAME" in line:
        assert "title" in words or _parsed(words).handle  # test_own_task.py runs those of `title`.
        return
    with Path(out[0] if out else "stdout").open("w") as file, contextlib.redirect_stdout(file):
        assert main(words) == 0, line


def run_curl(words):
    def after(flag):
        return words[words.index(flag) + 1] if flag in words else None

    address = next(word for word in words if word.startswith("http"))
    with TestClient(create_app(rewright.Rewright()), base_url="http://localhost") as client:
        assert client.request(after("-X") or "POST", address, content=after("-d")).is_success, words


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda one: one.stem)
def test_a_pages_examples_work(page, folder, history):
    names = {}
    for _, language, block in BLOCK.findall(page.read_text()):
        block = textwrap.dedent(block)
        if language == "sh":
            for words in filter(None, commands(block)):
                {"rewright": run_command, "curl": run_curl}.get(words[0], list)(words[1:])
        elif not HAS_ITS_OWN_TEST.search(block):
            exec(block, names := names_in_scope(block, history) | names)
            for name in [name for name in names if name.startswith("test_")]:
                names.pop(name)()


def test_the_names_that_the_docs_show_exist():
    text = "".join(page.read_text() for page in PAGES)
    shown = set(re.findall(r"`(rewright(?:\.\w+)+)[`(]", text)) - {
        "rewright.tasks",
        "rewright.reload",
    }  # A group, a method.
    assert len(shown) > 5
    for name in [*shown, *(f"rewright.{name}" for name in rewright.__all__)]:
        assert hasattr(rewright.Rewright, name.removeprefix("rewright.")) or resolve_name(name)


@pytest.mark.parametrize("task", TASKS)
def test_a_tasks_methods_take_its_requests_fields(task):
    fields = set(TASKS[task].program_type.request_type.model_fields)
    for name in (task, f"a{task}"):
        assert fields <= inspect.signature(getattr(rewright.Rewright, name)).parameters.keys()
