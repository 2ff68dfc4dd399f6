"""The password."""

import asyncio
import secrets
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from wattsieve.services.app.guards import COOKIE
from wattsieve.services.app.web import TheService, redirect, render

router = APIRouter()
_PAUSE_S = 1


@router.get("/sign-in")
def ask(request: Request) -> Response:
    """Ask for the password."""
    return render(request, "sign_in.html")


@router.post("/sign-in")
async def check(request: Request, service: TheService, password: Annotated[str, Form()] = "") -> Response:
    """Check it. Guesses wait in one line, so that many at once are no quicker."""
    async with request.app.state.guessing:
        if not secrets.compare_digest(password.encode(), (service.access.password or "").encode()):
            await asyncio.sleep(_PAUSE_S)
            return render(request, "sign_in.html", status=403, problem="That is not the password.")
    response = redirect(request)
    response.set_cookie(COOKIE, service.access.session, httponly=True, samesite="strict")
    return response
