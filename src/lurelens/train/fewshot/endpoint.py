"""Answers from an OpenAI-compatible chat endpoint that the user named."""

import os

import urllib3

from lurelens.errors import LurelensError
from lurelens.train.fewshot.options import RationaleSource

KEY_VARIABLE = "LURELENS_API_KEY"  # not OPENAI_API_KEY, which would reach whichever endpoint is named
RETRIES = urllib3.Retry(
    total=6,
    connect=2,
    read=2,
    backoff_factor=1,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    allowed_methods=("POST",),
    raise_on_status=False,
    retry_after_max=120,
)
THINKING_TOKENS = 4096  # a reasoning model's hidden tokens count against `max_completion_tokens`


class Endpoint:
    """Mail goes to this address alone: no redirect is followed, and no proxy is read from the environment."""

    def __init__(self, source: RationaleSource) -> None:
        url = str(source.url)
        if not url.startswith(("http://", "https://")):
            raise LurelensError("--rationale-url must start with http:// or https://, as in http://localhost:11434/v1")
        if "@" in url.split("/")[2]:
            raise LurelensError(f"--rationale-url must hold no password: put the key in {KEY_VARIABLE}")
        key = os.environ.get(KEY_VARIABLE, "").strip()
        self._source = source
        self._url = url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._pool = urllib3.PoolManager(headers={"Authorization": f"Bearer {key}"} if key else None)
        self._refused: set[str] = set()  # parameters that this model does not take

    def __call__(self, prompt: str, temperature: float) -> str:
        reply = self._post(prompt, temperature)
        while reply.status == 400 and (refused := _parameters_named(reply.data) - self._refused):
            self._refused |= refused
            reply = self._post(prompt, temperature)
        if reply.status != 200:
            detail = reply.data[:200].decode(errors="replace")
            advice = f"check {KEY_VARIABLE}" if reply.status in (401, 403) else detail  # a refusal may quote the key
            raise LurelensError(f"{self._url} answered {reply.status} {reply.reason}: {advice}")
        try:
            choices = reply.json()["choices"]
            return (choices[0]["message"].get("content") or "").strip() if choices else ""
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise LurelensError(f"{self._url} did not answer with a chat completion") from error

    def _post(self, prompt: str, temperature: float) -> urllib3.BaseHTTPResponse:
        """Asks the older way until that is refused: some servers silently ignore `max_completion_tokens`."""
        request: dict[str, object] = {"model": self._source.model, "messages": [{"role": "user", "content": prompt}]}
        if "temperature" not in self._refused:
            request["temperature"] = temperature
        if "max_tokens" in self._refused:
            request["max_completion_tokens"] = self._source.max_tokens + THINKING_TOKENS
        else:
            request["max_tokens"] = self._source.max_tokens
        try:
            return self._pool.request(
                "POST", self._url, json=request, timeout=self._source.timeout, retries=RETRIES, redirect=False
            )
        except urllib3.exceptions.HTTPError as error:
            raise LurelensError(f"no answer from {self._url}: {getattr(error, 'reason', error)}") from error


def _parameters_named(refusal: bytes) -> set[str]:
    """Gateways pass OpenAI's message on in their own wrapping, so its `param` field cannot be relied on."""
    return {name for name in ("max_tokens", "temperature") if name.encode() in refusal}
