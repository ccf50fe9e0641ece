import json
import os
import stat
from pathlib import Path

import pytest
from scripted_server import follow_up, resolving

from rewright import Rewright, compile_task, save_artifact
from rewright.cli import main

pytestmark = pytest.mark.skipif(os.name != "posix", reason="only POSIX has these modes")


@pytest.fixture(autouse=True)
def folder(served, tmp_path, monkeypatch):
    served.behaviour = resolving
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    earlier = os.umask(0o022)
    yield
    os.umask(earlier)


def written(name, mode, *, labelled=False):
    rows = [follow_up(f"Tool{n}") | ({"rewritten": f"Is Tool{n} free?"} if labelled else {}) for n in range(6)]
    Path(name).write_text("\n".join(map(json.dumps, rows)))
    Path(name).chmod(mode)
    return str(name)


def mode_of(name):
    return stat.S_IMODE(Path(name).stat().st_mode)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644])
@pytest.mark.parametrize("out", ["out.jsonl", "out.csv", "out.parquet"])
def test_a_batchs_output_has_its_inputs_readers_from_the_first_row_on(mode, out, served):
    meanwhile = set()
    served.behaviour = lambda exchange: (meanwhile.update(map(mode_of, Path().glob("out*"))), resolving(exchange))
    assert main(["run", "expand", written("in.jsonl", mode), "--out", out]) == 0
    assert meanwhile == {mode_of(out)} == {mode}


def test_a_closed_folder_or_another_group_protects_a_source_too(tmp_path):
    (tmp_path / "closed").mkdir(mode=0o700)
    main(["run", "expand", written(tmp_path / "closed/in.jsonl", 0o644), "--out", "a.jsonl"])
    assert mode_of("a.jsonl") == 0o600
    if os.geteuid() == 0:
        os.chown(written("in.jsonl", 0o640), -1, 54321)
        main(["run", "expand", "in.jsonl", "--out", "b.jsonl"])
        assert mode_of("b.jsonl") == 0o600


def test_text_from_the_store_stays_as_private_as_the_store():
    Path("made-ahead.db").touch()
    Rewright(store="made-ahead.db").store.append("ana", "s", result_summary="Zanzibar")
    assert mode_of("made-ahead.db") == 0o600
    rewright, ids = Rewright(), {"user_id": "ana", "session_id": "s"}
    rewright.store.append("ana", "s", follow_up("Zanzibar")["history"])
    rewright.correct("expand", {"question": "Is it free?"}, corrected="Is Zanzibar free?", **ids)
    Path("in.jsonl").write_text(json.dumps({"question": "Is it free?"} | ids))
    main(["run", "expand", "in.jsonl", "--out", "out.csv"])
    main(["data", "export", "expand", "--out", "learnt.jsonl"])
    assert (mode_of("out.csv"), mode_of("learnt.jsonl")) == (0o600, 0o600)


def test_nothing_that_compiling_and_evaluating_make_of_private_examples_is_open_to_others():
    shared = ["expand", "--data", written("chats.jsonl", 0o600, labelled=True), "--trace"]
    assert main(["compile", *shared]) == 0
    assert main(["evaluate", *shared, "--results", "r.jsonl", "--report", "r.html", "--save-baseline", "b.json"]) == 0
    files = [path for path in Path().rglob("*") if path.is_file()]
    assert {"expand.json", "calls.jsonl", "mlflow.db", "report.json", "r.html"} <= {path.name for path in files}
    assert [path for path in files if mode_of(path) & 0o077] == []


@pytest.mark.parametrize(
    ("source", "replaced", "wanted"),
    [(0o644, None, 0o644), (0o644, 0o600, 0o600), (0o644, 0o640, 0o640), (0o600, 0o644, 0o600)],
)
def test_a_file_is_no_more_open_than_its_source_or_than_the_one_it_replaces(source, replaced, wanted):
    data = written("chats.jsonl", source, labelled=True)
    for name in ("r.html", "expand.json") if replaced else ():
        written(name, replaced)
    main(["evaluate", "expand", "--data", data, "--report", "r.html"])
    compile_task("expand", data, force=True, track=False, progress=False)
    assert (mode_of("r.html"), mode_of("expand.json")) == (wanted, wanted)


def test_demos_from_memory_or_from_a_private_artifact_stay_private(rewright):
    save_artifact(rewright.pipeline("expand").program, "expand", "start.json")
    compile_task(
        "expand", written("chats.jsonl", 0o644, labelled=True), start="start.json", track=False, progress=False
    )
    assert (mode_of("start.json"), mode_of("expand.json")) == (0o600, 0o600)
