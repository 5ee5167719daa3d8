"""The parts of the service, put together."""

import json
from collections.abc import Awaitable
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from fastapi.staticfiles import StaticFiles
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

import lurelens
from lurelens.errors import LurelensError
from lurelens.progress import warn
from lurelens.serve import campaigns, review_api, review_page, scan_api, tasks_api
from lurelens.serve.access import Access
from lurelens.serve.gate import Gate
from lurelens.serve.reviews import Conflict, Gone
from lurelens.serve.service import Service


def create_app(service: Service, access: Access) -> ASGIApp:
    app = FastAPI(
        title="Lurelens",
        version=lurelens.__version__,
        summary=lurelens.__doc__,
        # The interactive manuals load scripts from another site, and telemetry may hold mail.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    scan_api.add_routes(app, service)
    queue_routes = APIRouter(dependencies=[Depends(service.take_up_queue)])
    for part in (review_api, campaigns, tasks_api, review_page):
        part.add_routes(queue_routes, service)
    app.include_router(queue_routes)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.exception_handler(RequestValidationError)(_invalid)
    app.add_exception_handler(Gone, lambda _, error: JSONResponse({"detail": str(error)}, 404))
    app.add_exception_handler(Conflict, lambda _, error: JSONResponse({"detail": str(error)}, 409))
    app.add_exception_handler(LurelensError, _unavailable)
    app.add_exception_handler(OSError, _unavailable)
    app.add_exception_handler(ClientDisconnect, lambda *_: Response(status_code=400))
    return Gate(_with_shortcut(app), access, service.metrics, service.max_bytes, service.max_upload_bytes)


def _with_shortcut(app: FastAPI) -> ASGIApp:
    """A scan with no parameters goes straight to its route, since the layers of FastAPI cost time on every mail."""
    route = next(route for route in app.routes if isinstance(route, APIRoute) and route.path == scan_api.SCAN)

    async def scan(scope: Scope, receive: Receive, send: Send) -> None:
        scope["route"] = route
        await (await route.endpoint(Request(scope, receive)))(scope, receive, send)

    shortcut = ExceptionMiddleware(scan, app.exception_handlers)

    def choose(scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        is_plain_scan = scope.get("method") == "POST" and scope["path"] == route.path and not scope["query_string"]
        return (shortcut if is_plain_scan else app)(scope, receive, send)

    return choose


def _invalid(_: Request, error: RequestValidationError) -> Response:
    """FastAPI's own answer repeats the input, and fails on input that JSON cannot hold."""
    faults = [{key: fault[key] for key in ("loc", "msg", "type")} for fault in error.errors()[:10]]
    return Response(json.dumps({"detail": faults}), 422, media_type="application/json")


def _unavailable(_: Request, error: Exception) -> Response:
    """A full disk, say: the client learns that nothing was saved, and why."""
    warn(str(error))
    return JSONResponse({"detail": str(error)}, 503)
