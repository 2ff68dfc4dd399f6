"""The first page: the homes, and the ways to add one."""

from functools import partial

from fastapi import APIRouter, Request, Response, UploadFile

from wattsieve.services.app.demo import as_demo
from wattsieve.services.app.pages.readings import FIRST_NAME, add_readings, chosen
from wattsieve.services.app.web import TheService, redirect, render

router = APIRouter()


@router.get("/")
def start(request: Request, service: TheService) -> Response:
    """List the homes."""
    return render(request, "start.html", homes=service.store.homes, damaged=service.store.damaged)


@router.post("/homes")
def add_home(request: Request, service: TheService, files: list[UploadFile] | None = None) -> Response:
    """Make a home from files of readings."""
    given = chosen(files)
    add_readings(service, home := service.store.add(FIRST_NAME), given)
    return redirect(request, home, "report")


@router.post("/demo")
def add_demo(request: Request, service: TheService) -> Response:
    """Open the simulated home, which is made if there is none."""
    home = next((one for one in service.store.homes if one.state.is_demo), None)
    if home is None:
        home = service.store.add("Demo home")
        service.change(home, "Loaded the demo", partial(as_demo, home))
    return redirect(request, home, "report")
