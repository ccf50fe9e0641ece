import json

import pytest
from scripted_server import resolving

from rewright.cli import main


@pytest.fixture
def run(served, tmp_path, monkeypatch, capsys):
    """`rewright run`, in this process. It gives the exit status, the results on stdout, and stderr."""
    served.behaviour = resolving
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main(["run", *map(str, arguments)])
        out, err = capsys.readouterr()
        return status, list(map(json.loads, out.splitlines())), err

    return run
