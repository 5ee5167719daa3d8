"""Faults come from a scripted server on loopback; the last test asks a real llama.cpp server."""

import json
import os
import shutil
import socket
import subprocess
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

pytest.importorskip("urllib3")
import urllib3

from lurelens.data.examples import Example
from lurelens.errors import LurelensError
from lurelens.train.fewshot import endpoint
from lurelens.train.fewshot.options import RationaleSource
from lurelens.train.fewshot.rationales import collect_rationales

CLASSES = ["ham", "spam"]
MAILS = [Example(["Win cash.", "Click now."], "spam"), Example(["Lunch at noon?"], "ham")]
STALL = object()
HIDDEN_TOKENS = 900  # that a reasoning model spends before its first word


def refuse_as_openai(request):
    if "max_tokens" in request:
        message = "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."
        return {"message": message, "param": "max_tokens", "code": "unsupported_parameter"}
    if request.get("temperature", 1) != 1:
        message = "Unsupported value: 'temperature' does not support 0 with this model."
        return {"message": message, "param": "temperature", "code": "unsupported_value"}
    return None


class Scripted(BaseHTTPRequestHandler):
    """Each step of the script is an answer, a status, a raw body, or a stall."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({"path": self.path, "key": self.headers["Authorization"], **request})
        if refusal := self.server.refuse(request):
            self.send_response(400)
            self.end_headers()
            self.wfile.write(json.dumps({"error": {"type": "invalid_request_error", **refusal}}).encode())
            return
        step = self.server.script.pop(0)
        if request.get("max_completion_tokens", HIDDEN_TOKENS) < HIDDEN_TOKENS:
            step = ""
        if step is STALL:
            self.rfile.read()  # until the client hangs up
            return
        self.send_response(step if isinstance(step, int) else 200)
        self.send_header("Retry-After", "0")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        answer = json.dumps({"choices": [{"message": {"content": step}}]}, default=str).encode()
        self.wfile.write(step if isinstance(step, bytes) else answer)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr(endpoint, "RETRIES", endpoint.RETRIES.new(backoff_factor=0))
    monkeypatch.delenv("LURELENS_API_KEY", raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.requests = []
        server.refuse = lambda request: None
        server.source = RationaleSource("writer", f"http://127.0.0.1:{server.server_port}/v1/", tmp_path / "cache")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def ask(server, *script, **changes):
    server.script = list(script)
    return collect_rationales(MAILS, CLASSES, replace(server.source, **changes))


def test_the_papers_prompt_is_sent_once(server, monkeypatch):
    monkeypatch.setenv("LURELENS_API_KEY", "made-up")
    assert ask(server, "greed", "<think>hm</think> routine") == ask(server) == ["greed", "routine"]
    first = server.requests[0]
    assert (first["path"], first["key"], first["model"]) == ("/v1/chat/completions", "Bearer made-up", "writer")
    assert first["messages"][0]["content"].startswith(
        'The email is "Win cash. Click now." with categories [ham, spam]. Given its true class is [spam], predict'
    )
    assert all(entry.stat().st_mode & 0o077 == 0 for entry in server.source.cache.iterdir())
    assert ask(server, "a", "b", model="another") == ["a", "b"]


def test_a_reasoning_model_is_asked_in_its_own_terms(server):
    server.refuse = refuse_as_openai
    assert ask(server, "greed", "routine") == ["greed", "routine"]
    assert len(server.requests) == 4  # each refusal is met once


def test_other_models_keep_their_limit_and_temperature(server):
    ask(server, "a", "b", max_tokens=50)
    assert [(request["max_tokens"], request["temperature"]) for request in server.requests] == [(50, 0)] * 2


def test_a_refusal_that_rewording_does_not_end_is_named(server):
    server.refuse = lambda request: {"message": "max_tokens is too large"}
    with pytest.raises(LurelensError, match=r"answered 400.*too large"):
        ask(server)
    assert len(server.requests) == 2


def test_another_services_key_is_not_sent(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    ask(server, "a", "b")
    assert server.requests[0]["key"] is None


def test_limits_stalls_and_empty_answers_are_retried(server):
    assert ask(server, 429, 503, "a", STALL, None, " ", "b", timeout=0.5) == ["a", "b"]


def test_a_failure_loses_no_finished_answer(server):
    with pytest.raises(LurelensError, match=r"answered 429.*1 of 2 rationales done"):
        ask(server, "a", *[429] * 7)
    assert ask(server, "b") == ["a", "b"]


def test_a_mail_without_an_answer_is_asked_about_again_next_time(server, capsys):
    assert ask(server, "", "", "", "b") == ["", "b"]
    assert "1 of 2 mails have no rationale" in capsys.readouterr().err
    assert ask(server, "a") == ["a", "b"]


@pytest.mark.parametrize(
    ("script", "cause"),
    [([401], "LURELENS_API_KEY"), ([307], "answered 307"), ([b"<html>"], "chat completion"), ([""] * 6, "only empty")],
)
def test_refusals_are_named(server, script, cause):
    with pytest.raises(LurelensError, match=cause):
        ask(server, *script)
    assert len(server.requests) == len(script)


def test_without_a_source_the_error_lists_the_choices():
    with pytest.raises(LurelensError, match="--rationale-model"):
        collect_rationales(MAILS, CLASSES, RationaleSource())


def test_a_local_model_writes_and_is_then_not_needed(tiny, tmp_path):
    model = shutil.copytree(tiny["llama"], tmp_path / "model")
    source = RationaleSource(str(model), cache=tmp_path / "cache", max_tokens=6)
    written = collect_rationales(MAILS, CLASSES, source)
    assert all(1 <= len(text.split()) <= 6 for text in written)
    shutil.rmtree(model)
    assert collect_rationales(MAILS, CLASSES, source) == written


@pytest.mark.skipif(
    not (shutil.which("llama-server") and os.environ.get("LURELENS_TEST_GGUF")),
    reason="needs llama-server, and a chat model's file in LURELENS_TEST_GGUF",
)
def test_llama_cpp_writes_rationales(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["llama-server", "-m", os.environ["LURELENS_TEST_GGUF"], "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen([*command, "-t", "1", "-c", "512"], stderr=subprocess.DEVNULL) as process:
        try:
            patience = urllib3.Retry(200, backoff_factor=0.1, backoff_max=0.3, status_forcelist=[503])
            urllib3.request("GET", f"http://127.0.0.1:{port}/health", retries=patience)
            source = RationaleSource("any", f"http://127.0.0.1:{port}/v1", tmp_path, max_tokens=12)
            assert all(len(text.split()) > 2 for text in collect_rationales(MAILS, CLASSES, source))
        finally:
            process.terminate()
