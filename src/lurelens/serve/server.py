"""Listening."""

import socket
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from lurelens.errors import LurelensError


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise LurelensError(f"cannot listen on {host} port {port}: {error.strerror or error}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a body waits 40 ms behind its headers
    return listener


def configure(app: ASGIApp, certificate: Path | None, key: Path | None) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        ssl_certfile=certificate,
        ssl_keyfile=key,
        log_level="warning",
        access_log=False,  # searches are in URLs
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=10,
    )
    try:
        config.load()
    except OSError as error:
        raise LurelensError(f"the TLS certificate or key cannot be loaded: {error}") from error
    return uvicorn.Server(config)
