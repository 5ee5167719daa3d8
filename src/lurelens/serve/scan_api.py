"""The routes that scan, and those that say how the service is doing."""

from typing import Annotated, Any

from fastapi import FastAPI, Query, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from lurelens.mail.sources.item import Item
from lurelens.report import Report
from lurelens.serve.service import Service
from lurelens.serve.uploads import SMALL_BYTES, read_uploads, take_body, uploads

SCAN = "/v1/scan"
AUTHENTICATION = "Lurelens-Authentication"  # a request's header, which no mail can write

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


class Json(Response):
    media_type = "application/json"


class JsonLines(Response):
    media_type = "application/x-ndjson"


def add_routes(app: FastAPI, service: Service) -> None:
    @app.post(SCAN, response_model=Report, responses=TOO_LARGE, openapi_extra=MESSAGE_BODY)
    async def scan(request: Request, source: Source = "", keep: Keep = False) -> Response:
        """Judge the message in the body, whatever its Content-Type. Mail that cannot be read is a report too."""
        body, size = await take_body(request)
        authentication = request.headers.get(AUTHENTICATION)

        def read() -> Item:
            return Item(source, body.read(), authentication=authentication)

        def scan_heavy() -> Response:
            if not keep:
                return Json(service.scan_one(read()).json)
            answer, kept = max(service.keep_one(read()), key=lambda mail: mail[0].badness)
            return Json(answer.json, headers={"Location": f"/v1/mails/{kept.id}"})

        with body:
            if keep or size > SMALL_BYTES:
                return await service.lanes.heavy_mail(scan_heavy)
            return Json((await service.lanes.mail(lambda: service.scan_small(read()))).json)

    @app.post("/v1/scan/batch", response_class=JsonLines, responses=TOO_LARGE, openapi_extra=FILES_BODY)
    async def scan_batch(request: Request, source: Source = "", keep: Keep = False) -> Response:
        """Judge the messages, mailboxes and tables of a form, or the mailbox in the body: a report a line, in order."""

        def lines() -> bytes:
            items = read_uploads(files, service.max_bytes)
            answers = (answer for batch in service.keep(items) for answer, _ in batch) if keep else service.scan(items)
            return b"".join(answer.json + b"\n" for answer in answers)

        async with uploads(request, source) as files:
            return JsonLines(await service.lanes.batch(lines))

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        """Answers once the model is loaded. It needs no token."""
        return {"status": "ok", "model": service.models.in_use.workers.model_name}

    @app.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """Metrics in Prometheus' text format."""
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)
