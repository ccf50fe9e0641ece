import json
from pathlib import Path

import pytest

from rewright import Rewright, SetupError

FORMAT_1 = Path(__file__).parents[1] / "compatibility" / "kept" / "artifact_1.json"


def test_a_folder_of_artifacts_is_named_by_a_variable(served, history, tmp_path, monkeypatch):
    (tmp_path / "expand.json").write_bytes(FORMAT_1.read_text().encode("utf-8-sig"))
    monkeypatch.setenv("REWRIGHT_ARTIFACTS", str(tmp_path))
    result = Rewright().expand("Why?", history)
    assert served.requests[0].body["messages"][0]["content"] == "Name what the pronoun stands for."
    assert result.meta.artifact.startswith("expand@")
    assert result.meta.artifact != Rewright(artifact=tmp_path / "..").expand("Why?").meta.artifact


def test_none_runs_without_demos(served, history):
    assert Rewright(artifact="none").expand("Why?", history).meta.artifact is None
    assert [message["role"] for message in served.requests[0].body["messages"]] == ["system", "user"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "upgrade"),
        ({"task": "summarise"}, "it is for 'summarise'"),
        ({"task": "search"}, "does not fit search"),
        ({"predictors": {}}, "its predictors"),
        ({"predictors": {"predict": {"demos": []}}}, "instructions"),
        ({"predictors": {"predict": {"instructions": "", "demos": [{"question": "Why?"}]}}}, "demo 1 has no"),
        (None, "not JSON"),
    ],
)
def test_an_unusable_artifact_is_a_clear_error(tmp_path, change, message):
    content = json.dumps(json.loads(FORMAT_1.read_text()) | change) if change else FORMAT_1.read_text()[:50]
    (tmp_path / "bad.json").write_text(content)
    with pytest.raises(SetupError, match=message):
        Rewright(artifact=tmp_path / "bad.json")
