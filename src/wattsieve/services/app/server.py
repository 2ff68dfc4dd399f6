"""The app, put together and served."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

import filelock
import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.services.app.guards import Access, Guard
from wattsieve.services.app.pages import (
    appliances,
    changes,
    downloads,
    home_assistant,
    readings,
    report,
    sign_in,
    start,
    tariffs,
)
from wattsieve.services.app.service import Service
from wattsieve.services.app.store import Store
from wattsieve.services.app.web import render

# A router's own `lifespan` runs inside the app's, with the service at `app.state.service`.
PAGES = (
    start,
    sign_in,
    report,
    appliances,
    tariffs,
    readings,
    home_assistant,
    downloads,
    changes,
)


def create_app(folder: Path, access: Access) -> FastAPI:
    """The app on the store in `folder`, which no other app may have open."""
    store = Store(folder)
    lock = filelock.FileLock(store.folder / "lock", blocking=False, thread_local=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError("store_in_use", folder) from None
    store.tidy()
    service = Service(store, access)

    @asynccontextmanager
    async def running(_: FastAPI) -> AsyncIterator[None]:
        try:
            yield
        finally:
            service.jobs.close()
            lock.release()

    app = FastAPI(lifespan=running, openapi_url=None, redirect_slashes=False)
    app.state.service, app.state.guessing = service, asyncio.Lock()
    app.add_middleware(Guard, access=access)
    for kind in (HTTPException, InputError, RequestValidationError):
        app.add_exception_handler(kind, _refused)
    app.mount("/static", StaticFiles(packages=[(__package__, "assets/static")]))
    for page in PAGES:
        app.include_router(page.router)
    return app


def _refused(request: Request, error: Exception) -> Response:
    status, words = (error.status_code, error.detail) if isinstance(error, HTTPException) else (400, str(error))
    if isinstance(error, RequestValidationError):
        words = Message("app_form_unreadable")
    if request.method == "PUT":
        return PlainTextResponse(words, status)
    return render(request, "refused.html", status=status, problem=words)


def serve(folder: Path, port: int, access: Access, announce: Callable[[int], None]) -> None:
    """Serve until interrupted. `announce` is given the port once it is open, which for port 0 is any free one."""
    app = create_app(folder, access)
    try:
        listener = socket.create_server(
            (access.host, port), family=socket.AF_INET6 if ":" in access.host else socket.AF_INET
        )
    except OSError as error:
        raise InputError("app_cannot_listen", host=access.host, port=port, error=error.strerror) from None
    announce(listener.getsockname()[1])
    # With proxy headers, a client could claim the Supervisor's address.
    config = uvicorn.Config(app, log_level="warning", proxy_headers=False, ws="none", timeout_graceful_shutdown=3)
    uvicorn.Server(config).run([listener])
