import json
import os
import shutil
import subprocess
import sys
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file
from scipy.sparse import eye_array
from scipy.special import erf, softmax

from crossview.errors import InputError
from crossview.translation import find_encoder, network
from crossview.translation.passages import choose_passages


def first_layer(weights, subwords, first_position):
    """BERT's embeddings and first layer, written out in NumPy."""

    def linear(values, name):
        return values @ weights[f"encoder.layer.0.{name}.weight"].T + weights[f"encoder.layer.0.{name}.bias"]

    def norm(values, name):
        standard = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)
        return standard * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    rows = {"word": subwords, "position": first_position + np.arange(len(subwords)), "token_type": 0}
    states = norm(sum(weights[f"embeddings.{name}_embeddings.weight"][row] for name, row in rows.items()), "embeddings")
    heads = (np.hsplit(linear(states, f"attention.self.{name}"), 2) for name in ("query", "key", "value"))
    mixed = np.hstack([softmax(q @ k.T / np.sqrt(q.shape[1]), axis=1) @ v for q, k, v in zip(*heads, strict=True)])
    states = norm(states + linear(mixed, "attention.output.dense"), "encoder.layer.0.attention.output")
    inner = linear(states, "intermediate.dense")
    return norm(states + linear(inner * (1 + erf(inner / np.sqrt(2))) / 2, "output.dense"), "encoder.layer.0.output")


@pytest.mark.parametrize(("kind", "prefix", "first_position"), [("bert", "", 0), ("xlm-roberta", "roberta.", 2)])
def test_the_converted_network_computes_the_model(toy_encoder, tmp_path, kind, prefix, first_position):
    folder, weights = shutil.copytree(toy_encoder, tmp_path / "model"), load_file(toy_encoder / "model.safetensors")
    save_file({prefix + name: array for name, array in weights.items()}, folder / "model.safetensors")
    config = json.loads((folder / "config.json").read_text()) | {"model_type": kind, "pad_token_id": 1}
    (folder / "config.json").write_text(json.dumps(config))
    passages = [[1, 9, 2], [1, 20, 2], [1, 5, 4, 17, 2]]
    used, subwords = np.unique(np.concatenate(passages), return_inverse=True)
    files = network.convert(find_encoder(str(folder)), used)
    found = network.encode(network.Job(files, subwords, np.array([3, 3, 5]), eye_array(11, format="csr")))
    expected = np.vstack([first_layer(weights, passage, first_position) for passage in passages])
    assert found == pytest.approx(expected, abs=0.06)


@given(
    st.lists(st.lists(st.integers(0, 9), max_size=15), max_size=12),
    st.lists(st.integers(0, 3), min_size=10, max_size=10),
)
def test_passages_meet_each_quota_within_documents_and_without_waste(documents, quota):
    start = np.cumsum([0, *map(len, documents)])
    words = np.array([word for document in documents for word in document], np.int32)
    first, last = choose_passages(start, words, np.array(quota))
    chosen = [word for begin, end in zip(first, last, strict=True) for word in words[begin:end]]
    assert (np.bincount(chosen, minlength=10) >= np.minimum(quota, np.bincount(words, minlength=10))).all()
    assert (np.searchsorted(start, first, "right") == np.searchsorted(start, last - 1, "right")).all()
    assert len(first) <= sum(quota)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("tokenizer.json", None, "has no tokenizer.json"),
        ("config.json", "[]", "does not describe a model"),
        ("config.json", '{"model_type": "t5"}', "only standard BERT and XLM-RoBERTa"),
        ("config.json", '{"model_type": "bert", "hidden_act": "gelu"}', "does not describe a model"),
        ("model.safetensors", "cut short", "damaged"),
        ("tokenizer.json", "{", "damaged"),
    ],
)
def test_a_bad_folder_is_refused_before_any_work(toy_encoder, tmp_path, file, content, message):
    folder = shutil.copytree(toy_encoder, tmp_path / "model")
    (folder / file).unlink() if content is None else (folder / file).write_text(content)
    with pytest.raises(InputError, match=message):
        find_encoder(str(folder))


@pytest.fixture
def hub(toy_encoder):
    """A stand-in for the Hub that serves the toy encoder under any name, or breaks off in the middle of its weights."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            file = toy_encoder / self.path.rpartition("/")[2]
            if not file.is_file():
                return self.send_error(404)
            content = file.read_bytes()
            self.send_response(200)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(content[:100] if server.breaks and file.suffix == ".safetensors" else content)
            return None

        do_GET = do_HEAD

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.breaks = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.slow
def test_a_broken_download_gives_one_line_and_works_the_next_time(hub, toy_texts, tmp_path):
    for language, texts in toy_texts.items():
        (tmp_path / f"{language}.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    variables = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_CACHE": str(tmp_path / "cache")}
    variables |= {"CROSSVIEW_ENCODER": "", "NO_PROXY": "127.0.0.1", "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"}

    def prepare():
        command = [
            sys.executable,
            "-c",
            "from crossview.cli import main; main()",
            "prepare",
            "en=en.jsonl",
            "es=es.jsonl",
        ]
        options = {"cwd": tmp_path, "env": os.environ | variables, "capture_output": True, "text": True}
        return subprocess.run([*command, "-o", "run", "--tagger", "builtin", "--threads", "1"], **options)

    failed = prepare()
    assert failed.returncode != 0
    *notes, error = failed.stderr.strip().splitlines()
    assert "could not be downloaded" in error
    assert all(note.startswith(("Downloading the encoder", "Tagging with")) for note in notes)
    hub.breaks = False
    assert prepare().returncode == 0
    assert json.loads((tmp_path / "run/run.json").read_text())["stages"]["prepare"]["encoder"]["revision"] == "a" * 40
    hub.shutdown()
    hub.server_close()
    assert prepare().returncode == 0
