"""Fetching, against a local hub that serves a model of a few kilobytes."""

import hashlib
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import gguf
import numpy as np
import pytest
from scripted_server import LocalServer

from rewright.cli import main
from rewright.runtime.backends.hub import download
from rewright.runtime.backends.hub.catalog import CATALOG, SourceFile

QUERY_WEIGHTS = np.repeat(np.arange(1, 33, dtype=np.float32), 32).reshape(32, 32)


def published_files():
    config = {"num_hidden_layers": 1, "num_attention_heads": 4, "num_key_value_heads": 4, "hidden_size": 32}
    config |= {"vocab_size": 4, "max_position_embeddings": 8, "intermediate_size": 32, "rms_norm_eps": 1e-5}
    config |= {"rope_theta": 1e4, "bos_token_id": 0, "eos_token_id": 0}
    tokenizer = {"model": {"vocab": {"a": 1, "b": 2, "ab": 3}, "merges": [["a", "b"]]}}
    tokenizer["added_tokens"] = [{"id": 0, "content": "<|end|>", "special": True}]
    weights = (QUERY_WEIGHTS.view(np.uint32) >> 16).astype("<u2").tobytes()
    place = {"dtype": "BF16", "shape": [32, 32], "data_offsets": [0, len(weights)]}
    header = json.dumps({"model.layers.0.self_attn.q_proj.weight": place}).encode()
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "model.safetensors": len(header).to_bytes(8, "little") + header + weights,
    }


FILES = published_files()


def serve(exchange, *, ranges=True, most_bytes=None):
    content = FILES[exchange.path.rsplit("/", 1)[-1]]
    start = int(exchange.headers.get("Range", "bytes=0-")[6:-1]) if ranges else 0
    exchange.reply(206 if start else 200, content[start:][:most_bytes], **{"Content-Length": len(content) - start})


@pytest.fixture
def hub(server, monkeypatch):
    files = tuple(SourceFile(name, len(data), hashlib.sha256(data).hexdigest()) for name, data in FILES.items())
    monkeypatch.setitem(CATALOG, "tiny", replace(CATALOG["smollm2-135m"], name="tiny", files=files))
    monkeypatch.setattr(download, "CHUNK_BYTES", 100)
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.delenv("HF_HUB_OFFLINE")
    server.behaviour = serve
    return server


@pytest.fixture
def stored(capsys):
    def path():
        capsys.readouterr()
        main(["models", "--json"])
        return next(row["path"] for row in json.loads(capsys.readouterr().out) if row["name"] == "tiny")

    return path


def test_a_model_is_fetched_once_listed_and_removed(hub, stored, capsys, tmp_path):
    assert stored() is None
    assert main(["models", "fetch", "tiny"]) == 0
    assert "Downloading tiny: 100%" in capsys.readouterr().err
    assert main(["models", "fetch", "tiny"]) == 0
    assert len(hub.requests) == len(FILES)
    assert all(CATALOG["tiny"].revision in request.path for request in hub.requests)
    assert [str(file) for file in (tmp_path / "cache/models/tiny").iterdir()] == [stored()]
    assert main(["models", "remove", "tiny"]) == 0
    assert stored() is None


def test_conversion_keeps_the_weights_and_pairs_the_rotary_rows(hub, stored):
    main(["models", "fetch", "tiny"])
    [tensor] = gguf.GGUFReader(stored()).tensors
    rows = gguf.dequantize(tensor.data, tensor.tensor_type)
    assert tensor.name == "blk.0.attn_q.weight"
    assert rows[:10, 0] == pytest.approx([1, 5, 2, 6, 3, 7, 4, 8, 9, 13], rel=0.01)


def test_a_connection_that_keeps_breaking_still_finishes(hub, stored):
    hub.behaviour = lambda exchange: serve(exchange, most_bytes=300)
    assert main(["models", "fetch", "tiny"]) == 0
    assert stored()


@pytest.mark.parametrize("ranges", [True, False])
def test_a_failed_download_leaves_no_model_and_is_resumed(hub, stored, capsys, ranges):
    hub.behaviour = lambda ask: ask.reply(403, b"") if "Range" in ask.headers else serve(ask, most_bytes=1000)
    assert main(["models", "fetch", "tiny"]) == 1
    assert "HTTP 403" in capsys.readouterr().err
    assert stored() is None

    hub.requests.clear()
    hub.behaviour = lambda exchange: serve(exchange, ranges=ranges)
    assert main(["models", "fetch", "tiny"]) == 0
    assert [request.headers["Range"] for request in hub.requests] == ["bytes=1000-"]


def test_a_hub_that_never_gets_further_is_given_up(hub, capsys):
    hub.behaviour = lambda exchange: serve(exchange, ranges=False, most_bytes=1000)
    assert main(["models", "fetch", "tiny"]) == 1
    assert "could not download" in capsys.readouterr().err


def test_a_file_that_differs_from_the_pinned_one_is_refused(hub, stored, capsys):
    hub.behaviour = lambda exchange: exchange.reply(200, b"x" * 5000)
    assert main(["models", "fetch", "tiny"]) == 1
    assert "checksum" in capsys.readouterr().err
    hub.behaviour = serve
    assert main(["models", "fetch", "tiny"]) == 0


def test_fetches_at_the_same_time_download_once(hub):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(main, [["models", "fetch", "tiny"]] * 3)) == [0, 0, 0]
    assert len(hub.requests) == len(FILES)


def test_a_full_disk_is_reported_before_the_download(hub, monkeypatch, capsys):
    full = shutil.disk_usage(".")._replace(free=10)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: full)
    assert main(["models", "fetch", "tiny"]) == 1
    assert "REWRIGHT_CACHE_DIR" in capsys.readouterr().err
    assert hub.requests == []


def test_the_hubs_request_for_a_pause_is_heeded(hub, monkeypatch, capsys):
    pauses = []
    monkeypatch.setattr(download.time, "sleep", pauses.append)
    hub.behaviour = lambda ask: ask.reply(429, b"", **{"Retry-After": 3600})
    assert (main(["models", "fetch", "tiny"]), pauses) == (1, [])
    assert "3600 s" in capsys.readouterr().err
    hub.behaviour = lambda ask: serve(ask) if pauses else ask.reply(429, b"", **{"Retry-After": 40})
    assert (main(["models", "fetch", "tiny"]), pauses) == (0, [40])


def test_the_token_goes_to_the_hub_alone_and_an_expired_one_stops_nothing(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_mine")
    with LocalServer() as storage:
        storage.behaviour = serve
        hub.behaviour = lambda ask: ask.reply(302, b"", Location=storage.url + ask.path)
        assert main(["models", "fetch", "tiny"]) == 0
    tokens = [{ask.headers["Authorization"] for ask in one.requests} for one in (hub, storage)]
    assert tokens == [{"Bearer hf_mine"}, {None}]
    main(["models", "remove", "tiny"])
    hub.behaviour = lambda ask: ask.reply(401, b"") if ask.headers["Authorization"] else serve(ask)
    assert main(["models", "fetch", "tiny"]) == 0


@pytest.mark.parametrize("reply", [(404, b""), (200, b"x" * 5000)])
def test_no_error_shows_a_mirrors_password(reply, hub, monkeypatch, capsys):
    monkeypatch.setenv("HF_ENDPOINT", hub.url.replace("//", "//ana:Zanzibar@"))
    hub.behaviour = lambda ask: ask.reply(*reply)
    assert main(["models", "fetch", "tiny"]) == 1
    errors = capsys.readouterr().err
    assert (hub.url in errors, "Zanzibar" in errors) == (True, False)
