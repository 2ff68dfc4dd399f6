"""What every page of a home can ask for: progress, undo, and the home's name and deletion."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response

from wattsieve.services.app.web import TABS, TheHome, TheService, redirect, render

router = APIRouter(prefix="/homes/{home_id}")


@router.get("/status")
def status(service: TheService, home: TheHome) -> dict[str, Any]:
    """How far the work on the home is."""
    return service.status(home)


@router.post("/history")
def move(
    request: Request, service: TheService, home: TheHome, to: Annotated[int, Form()], tab: Annotated[str, Form()] = ""
) -> Response:
    """Undo or redo. The form names the step, so a double click goes no further."""
    home.move(to)
    service.refresh(home)
    return redirect(request, home, tab if tab in TABS else "report")


@router.post("/again")
def again(request: Request, service: TheService, home: TheHome) -> Response:
    """Start the work anew after it failed."""
    service.refresh(home, again=True)
    return redirect(request, home, "report")


@router.post("/name")
def rename(request: Request, home: TheHome, name: Annotated[str, Form(max_length=60)] = "") -> Response:
    """Rename the home."""
    home.change("Renamed the home", lambda state: replace(state, name=name.strip() or state.name))
    return redirect(request, home, "downloads")


@router.get("/delete")
def confirm(request: Request, home: TheHome) -> Response:
    """Ask first, since this alone cannot be undone."""
    return render(request, "delete.html", home)


@router.post("/delete")
def delete(request: Request, service: TheService, home: TheHome) -> Response:
    """Delete the home."""
    service.delete(home)
    return redirect(request)
