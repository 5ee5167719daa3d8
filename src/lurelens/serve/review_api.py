"""The review queue as JSON routes."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from fastapi import FastAPI, HTTPException, Path, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from lurelens.report import Report
from lurelens.serve.export import write_corrections
from lurelens.serve.scan_api import FILES_BODY, TOO_LARGE, Source
from lurelens.serve.service import Service
from lurelens.serve.store import Entry, Label, Shown, Store
from lurelens.serve.uploads import read_uploads, uploads

Id = Annotated[int, Path(ge=1, lt=2**63)]
Count = Annotated[int, Query(ge=0, lt=2**31)]
Search = Annotated[str, Query(max_length=300, description="Words that must all occur.")]

_GONE = "no such mail: it may have been deleted"


class Review(BaseModel):
    """A field that is left out stays as it is; null takes it back."""

    model_config = ConfigDict(extra="forbid")

    label: Label | None = None
    lure: tuple[int, int] | None = Field(None, description="The right sentence: its start and end in `report.text`.")
    rating: int | None = Field(None, ge=1, le=5, strict=True, description="Of the top sentence: 5 is Strongly Agree.")


@dataclass
class StoredMail:
    entry: Entry
    report: Report


def find(store: Store, id: int) -> StoredMail:
    if mail := store.get(id):
        return StoredMail(*mail)
    raise HTTPException(404, _GONE)


def add_routes(app: FastAPI, service: Service) -> None:
    store = service.store

    @app.post("/v1/mails", responses=TOO_LARGE, openapi_extra=FILES_BODY)
    async def add_mails(request: Request, source: Source = "") -> list[int | None]:
        """Scan files as a batch does, put them in the queue, and give the id of each message."""
        async with uploads(request, source) as files:
            return await service.run(
                "batch", lambda: [id for _, id in service.scan(read_uploads(files, service.max_bytes), keep=True)]
            )

    @app.get("/v1/mails")
    def list_mails(shown: Shown = "all", search: Search = "", limit: Count = 100, offset: Count = 0) -> list[Entry]:
        """The queue, worst first."""
        return store.queue(shown, search, limit, offset)

    @app.get("/v1/mails/{id}")
    def get_mail(id: Id) -> StoredMail:
        return find(store, id)

    @app.patch("/v1/mails/{id}")
    def review_mail(id: Id, review: Review) -> Entry:
        """Correct the verdict, mark the lure or rate the explanation. The answer comes once it is on disk."""
        report = find(store, id).report
        if review.lure and not 0 <= review.lure[0] < review.lure[1] <= len(report.text):
            raise HTTPException(422, "the lure lies outside the mail's text")
        if review.rating and not report.evidence:
            raise HTTPException(422, "this mail has no selected sentence to rate")
        changes = review.model_dump(exclude_unset=True)
        if "lure" in changes:
            changes["lure_start"], changes["lure_end"] = review.lure or (None, None)
        store.review(id, **changes)
        return find(store, id).entry

    @app.delete("/v1/mails/{id}", status_code=204)
    def delete_mail(id: Id) -> None:
        """Erase a mail and its review from the database."""
        if not store.delete(id):
            raise HTTPException(404, _GONE)

    @app.get("/v1/ratings")
    def ratings() -> dict[str, int]:
        """How many mails have each rating."""
        return store.ratings()

    @app.get("/v1/corrections.parquet", response_class=StreamingResponse)
    def corrections() -> StreamingResponse:
        """Every labelled mail, as DATA for `adapt`, `train` and `evaluate`."""
        table = tempfile.TemporaryFile()  # noqa: SIM115  (whole before the first byte, so a failure is never a short file)
        write_corrections(store, table)

        def chunks() -> Iterator[bytes]:
            with table:
                table.seek(0)
                yield from iter(lambda: table.read(1 << 20), b"")

        headers = {"Content-Disposition": 'attachment; filename="corrections.parquet"'}
        return StreamingResponse(chunks(), headers=headers, media_type="application/vnd.apache.parquet")
