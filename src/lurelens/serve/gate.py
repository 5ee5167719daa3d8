"""What every request passes through: the access check, the bounds on its body, and the metrics."""

import asyncio
import time
from typing import NamedTuple

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lurelens.render.pages import templates
from lurelens.serve.access import Access
from lurelens.serve.metrics import Metrics

SILENCE_SECONDS = 30  # in the middle of a body
UPLOADS = "/v1/uploads"  # the one route with a limit of its own

_POLICY = b"default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
_OWN_FILES = b"script-src 'self'; style-src 'self'; connect-src 'self'"
_INLINE_STYLE = b"style-src 'unsafe-inline'"  # for the page of a refusal, whose reader may not fetch a stylesheet
_RESPONSE_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


class _Limit(NamedTuple):
    most_bytes: int
    of: str

    def check(self, size: int) -> None:
        if size > self.most_bytes:
            raise HTTPException(413, f"over the limit of {self.most_bytes:,} bytes in {self.of}")


def _refusing(refusal: HTTPException, method: str, headers: Headers) -> Response:
    """A page for a person, JSON for a program."""
    if method == "GET" and "text/html" in headers.get("accept", ""):
        page = templates().get_template("review/refused.html").render(refusal=refusal)
        return HTMLResponse(page, refusal.status_code, refusal.headers)
    return JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)


class Gate:
    def __init__(self, app: ASGIApp, access: Access, metrics: Metrics, max_bytes: int, max_upload_bytes: int) -> None:
        self.app = app
        self.access = access
        self.metrics = metrics
        self.limit = _Limit(max_bytes, "a request (--max-megabytes)")
        self.upload_limit = _Limit(max_upload_bytes, "an upload (--max-upload-megabytes)")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started = time.perf_counter()
        status, allowed = 500, _OWN_FILES
        headers = Headers(scope=scope)

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                policy = (b"content-security-policy", _POLICY + allowed)
                message["headers"] = [*message["headers"], policy, *_RESPONSE_HEADERS]
            await send(message)

        try:
            self.access.check(scope["method"], scope["path"], headers)
            limit = self.upload_limit if scope["path"] == UPLOADS else self.limit
            limit.check(int(headers.get("content-length", 0)))
            await self.app(scope, self._bounded(receive, limit), send_with_headers)
        except HTTPException as refusal:
            allowed = _INLINE_STYLE
            await _refusing(refusal, scope["method"], headers)(scope, receive, send_with_headers)
        finally:
            route = getattr(scope.get("route"), "path", "other")
            self.metrics.requests.labels(route, status).inc()
            self.metrics.seconds.labels(route).observe(time.perf_counter() - started)

    def _bounded(self, receive: Receive, limit: _Limit) -> Receive:
        size = 0
        is_expecting = True

        async def receive_bounded() -> Message:
            nonlocal size, is_expecting
            try:
                async with asyncio.timeout(SILENCE_SECONDS if is_expecting else None):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, "the body stopped arriving", {"Connection": "close"}) from None
            size += len(message.get("body", b""))
            is_expecting = message.get("more_body", False)
            limit.check(size)
            return message

        return receive_bounded
