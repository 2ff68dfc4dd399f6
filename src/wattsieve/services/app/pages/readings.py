"""A home's files, what was understood of them, and how they are to be read."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response, UploadFile

from wattsieve.core.errors import InputError
from wattsieve.readings.detection.answers import plan_line
from wattsieve.readings.plans.loading import load_plans
from wattsieve.services.app.service import Service
from wattsieve.services.app.settings import ROLES, SETTINGS, answered
from wattsieve.services.app.state import State
from wattsieve.services.app.store import Home, file_name
from wattsieve.services.app.web import TheForm, TheHome, TheService, redirect, render, shown_summary

router = APIRouter(prefix="/homes/{home_id}")
FIRST_NAME = "My home"


def chosen(files: Sequence[UploadFile] | None) -> list[UploadFile]:
    """The files of a form. A browser sends one with no name if none was chosen."""
    if given := [file for file in files or () if file.filename]:
        return given
    raise InputError("app_no_file")


def add_readings(service: Service, home: Home, files: Sequence[UploadFile]) -> None:
    """Extend a home by more files. One that it has already counts once."""
    kept = [home.keep(file.filename or "", file.file) for file in files]
    words = f"Added {file_name(kept[0])}" if len(kept) == 1 else f"Added {len(kept)} files"
    service.change(home, words, lambda state: replace(state, readings=tuple(dict.fromkeys([*state.readings, *kept]))))


@router.get("/readings")
def readings(request: Request, service: TheService, home: TheHome) -> Response:
    """Show the files and settings."""
    return render(request, "readings.html", home, summary=shown_summary(service, home), settings=SETTINGS)


@router.post("/readings")
def add(request: Request, service: TheService, home: TheHome, files: list[UploadFile] | None = None) -> Response:
    """Add files. Real readings must not join the simulated ones, so from the demo they start a home."""
    given = chosen(files)
    add_readings(service, home := service.store.add(FIRST_NAME) if home.state.is_demo else home, given)
    return redirect(request, home, "report")


@router.post("/table")
def add_table(
    request: Request,
    service: TheService,
    home: TheHome,
    kind: Annotated[Literal["weather", "plan"], Form()],
    files: list[UploadFile] | None = None,
) -> Response:
    """Set the file of outdoor temperatures, or the plan."""
    file = chosen(files)[0]
    kept = home.keep(file.filename or "", file.file)
    if kind == "plan":
        try:
            load_plans(home.path(kept))
        except InputError as error:
            raise error.about(file_name(kept)) from None

    def added(state: State) -> State:
        return replace(state, plan=kept) if kind == "plan" else replace(state, weather=kept)

    service.change(home, f"Added {file_name(kept)}", added)
    return redirect(request, home, "report")


@router.post("/remove")
def remove(request: Request, service: TheService, home: TheHome, kept: Annotated[str, Form()]) -> Response:
    """Take a file out of the home."""
    is_tariff = kept in home.state.tariffs
    service.change(home, f"Removed {file_name(kept)}", lambda state: state.without(kept))
    return redirect(request, home, "tariffs" if is_tariff else "readings")


@router.post("/settings")
def set_options(request: Request, service: TheService, home: TheHome, form: TheForm) -> Response:
    """Set the options that the form has. An empty one is taken from the files again."""
    given = {option: form[option].strip() for option in SETTINGS if option in form}

    def changed(state: State) -> State:
        return replace(state, options={key: value for key, value in {**state.options, **given}.items() if value})

    service.change(home, "Set the time zone" if list(given) == ["zone"] else "Changed the settings", changed)
    return redirect(request, home, "report")


@router.post("/roles")
def set_roles(request: Request, service: TheService, home: TheHome, form: TheForm) -> Response:
    """Say what some columns measure. The form has a role, or nothing, under each column's name."""
    if series := [{"column": column, "role": role} for column, role in form.items() if role in ROLES]:
        service.change(
            home, "Said what the columns are", partial(answered, home, option="plan", value=plan_line(series))
        )
    return redirect(request, home, "report")


@router.post("/answer")
def answer(request: Request, service: TheService, home: TheHome, choice: Annotated[str, Form()]) -> Response:
    """Take one of the answers to the open question. After a double click, none of them may be on offer any more."""
    answers = shown_summary(service, home).get("question", {}).get("answers", [])
    for words, option, value in answers:
        if choice == f"{option} {value}":
            service.change(home, f"Answered “{words}”", partial(answered, home, option=option, value=value))
    return redirect(request, home, "report")
