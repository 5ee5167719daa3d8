"""What every request passes through: the access check, the bounds on its body, and the metrics."""

import asyncio
import time

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lurelens.serve.access import Access
from lurelens.serve.metrics import Metrics

SILENCE_SECONDS = 30  # in the middle of a body

_RESPONSE_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
        b"base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


class Gate:
    def __init__(self, app: ASGIApp, access: Access, metrics: Metrics, max_bytes: int) -> None:
        self.app = app
        self.access = access
        self.metrics = metrics
        self.max_bytes = max_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started = time.perf_counter()
        status = 500

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *_RESPONSE_HEADERS]
            await send(message)

        try:
            headers = Headers(scope=scope)
            self.access.check(scope["method"], scope["path"], headers)
            self._check_size(int(headers.get("content-length", 0)))
            await self.app(scope, self._bounded(receive), send_with_headers)
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            await response(scope, receive, send_with_headers)
        finally:
            route = getattr(scope.get("route"), "path", "other")
            self.metrics.requests.labels(route, status).inc()
            self.metrics.seconds.labels(route).observe(time.perf_counter() - started)

    def _check_size(self, size: int) -> None:
        if size > self.max_bytes:
            raise HTTPException(413, f"over the limit of {self.max_bytes:,} bytes in a request (--max-megabytes)")

    def _bounded(self, receive: Receive) -> Receive:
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
            self._check_size(size)
            return message

        return receive_bounded
