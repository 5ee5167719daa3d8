"""The routes for long tasks, and for the models that they make."""

from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Request

from lurelens.serve import jobs
from lurelens.serve.gate import UPLOADS
from lurelens.serve.models import ORIGINAL
from lurelens.serve.scan_api import FILES_BODY, TOO_LARGE, Source
from lurelens.serve.service import Service
from lurelens.serve.tasks import Kind, Task
from lurelens.serve.uploads import take_uploads

MOST_WAITING = 20  # uploads, each of which lies in temporary files


def add_routes(routes: APIRouter, service: Service) -> None:
    models = service.models

    def active(kind: Kind) -> list[Task]:
        return [task for task in service.tasks.of_kind(kind) if task.is_active and not task.is_cancelling]

    def check_known(name: str) -> None:
        if name not in models.names():
            raise HTTPException(404, "no such model")

    @routes.post(UPLOADS, status_code=202, responses=TOO_LARGE, openapi_extra=FILES_BODY)
    async def upload(request: Request, source: Source = "") -> Task:
        """Take files as a batch does, and scan them into the queue after answering."""
        if len(active("upload")) >= MOST_WAITING:
            raise HTTPException(429, f"{MOST_WAITING} uploads are waiting to be scanned: try again when one has ended")
        return jobs.start_upload(service, await take_uploads(request, source))

    @routes.post("/v1/rescan", status_code=202)
    def rescan() -> Task:
        """Scan again the mail whose report is outdated. The service does so by itself, unless that is cancelled."""
        return service.start_rescan()

    @routes.get("/v1/tasks/{id}")
    async def get_task(id: str) -> Task:
        if task := service.tasks.get(id):
            return task
        raise HTTPException(404, "no such task: the service may have been restarted")

    @routes.delete("/v1/tasks/{id}")
    async def cancel_task(id: str) -> Task:
        """Stop it. The mail that it has dealt with stays as it now is."""
        task = await get_task(id)
        task.is_cancelling |= task.is_active
        return task

    @routes.get("/v1/models")
    def list_models() -> dict[str, bool]:
        """Each model's name, and whether it is in use."""
        return {name: name == models.in_use.name for name in models.names()}

    @routes.post("/v1/models", status_code=202)
    def adapt() -> Task:
        """Adapt the original model to the verdicts. The task's `message` names the new one, which is not yet in use."""
        return next(iter(active("adapt")), None) or jobs.start_adapting(service)

    @routes.put("/v1/model", status_code=202)
    def use_model(name: Annotated[str, Body(embed=True)]) -> Task:
        """Scan with this model from now on, on every route, and scan the queue again."""
        check_known(name)
        return service.use_model(name)

    @routes.delete("/v1/models/{name}", status_code=204)
    def remove_model(name: str) -> None:
        check_known(name)
        if name in (ORIGINAL, models.in_use.name):
            raise HTTPException(409, "the original model, and the one in use, cannot be removed")
        models.remove(name)
