"""The routes that scan, and those that say how the service is doing."""

from typing import Annotated, Any

from fastapi import FastAPI, Query, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from lurelens.mail.sources.item import Item
from lurelens.report import Report
from lurelens.serve.service import Service
from lurelens.serve.uploads import SMALL_BYTES, read_uploads, take_body, uploads

Source = Annotated[str, Query(max_length=500, description="The report's `source`.")]
Keep = Annotated[bool, Query(alias="store", description="Also put the mail in the review queue.")]

# The routes read their own bodies, so the schema has to be told of them.
_FILE = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "properties": {"file": {"type": "array", "items": _FILE}}}
MESSAGE_BODY = {"requestBody": {"required": True, "content": {"message/rfc822": {"schema": _FILE}}}}
FILES_BODY = {
    "requestBody": {
        "required": True,
        "content": {"multipart/form-data": {"schema": _FORM}, "application/mbox": {"schema": _FILE}},
    }
}
TOO_LARGE: dict[int | str, dict[str, Any]] = {413: {"description": "Past a size limit; `detail` names it."}}


class JsonLines(Response):
    media_type = "application/x-ndjson"


def add_routes(app: FastAPI, service: Service) -> None:
    @app.post("/v1/scan", response_model=Report, responses=TOO_LARGE, openapi_extra=MESSAGE_BODY)
    async def scan(request: Request, source: Source = "", keep: Keep = False) -> Response:
        """Judge the message in the body, whatever its Content-Type. Mail that cannot be read is a report too."""
        body, size = await take_body(request)
        with body:
            report, id = await service.run(
                "small" if size <= SMALL_BYTES and not keep else "large",
                lambda: max(service.scan([Item(source, body.read())], keep), key=lambda mail: mail[0].badness),
            )
        headers = {"Location": f"/v1/mails/{id}"} if id else None
        return Response(report.to_json(), headers=headers, media_type="application/json")

    @app.post("/v1/scan/batch", response_class=JsonLines, responses=TOO_LARGE, openapi_extra=FILES_BODY)
    async def scan_batch(request: Request, source: Source = "", keep: Keep = False) -> Response:
        """Judge the messages, mailboxes and tables of a form, or the mailbox in the body: a report a line, in order."""

        def lines() -> bytes:
            scanned = service.scan(read_uploads(files, service.max_bytes), keep)
            return b"".join(report.to_json() + b"\n" for report, _ in scanned)

        async with uploads(request, source) as files:
            return JsonLines(await service.run("batch", lines))

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        """Answers once the model is loaded. It needs no token."""
        return {"status": "ok", "model": service.models.in_use.scanner.model_name}

    @app.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """Metrics in Prometheus' text format."""
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)
