"""All that a home holds, as the files that the command line takes."""

import shlex
import tempfile
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import FileResponse

from wattsieve.core.messages import Message, as_flag
from wattsieve.services.app.results import Inputs
from wattsieve.services.app.web import TheHome, TheService, render, shown_summary
from wattsieve.training.labels.intervals import Interval, write_intervals

router = APIRouter(prefix="/homes/{home_id}")


def _offered(inputs: Inputs) -> dict[str, tuple[str, Path]]:
    """What each file is, and its path, by its place in the home's folder. Nothing else is ever served."""
    home, state, result = inputs.home, inputs.state, inputs.result
    groups = {
        "Report": [result.page] * result.is_done,
        "Model, with your names": [result.model] * result.is_done,
        "Readings": inputs.files,
        "Tariff": [path for kept in state.tariffs for path in sorted(home.path(kept).parent.glob("[!.]*"))],
        "Outdoor temperatures": [home.path(state.weather)] if state.weather else [],
        "Reading plan": [home.path(state.plan)] if state.plan else [],
    }
    files = ((what, path) for what, paths in groups.items() for path in paths if path.exists())
    return {path.relative_to(home.folder).as_posix(): (what, path) for what, path in files}


def _command(inputs: Inputs) -> str:
    """The command that writes the same report from the downloads."""
    state, path = inputs.state, inputs.home.path
    files = [("weather", state.weather), ("plan", state.plan), *(("tariff", kept) for kept in state.tariffs)]
    options = [*state.options.items(), *((option, path(kept).name) for option, kept in files if kept)]
    if inputs.result.model.exists():
        options = [*(one for one in options if one[0] != "appliances"), ("model", inputs.result.model.name)]
    names = [f"./{file.name}" if file.name.startswith("-") else file.name for file in inputs.files]
    flags = [word for option, value in options for word in (as_flag(option), value)]
    return shlex.join(["wattsieve", "report", *names, *flags, "-o", "report.html"])


@router.get("/downloads")
def downloads(request: Request, home: TheHome) -> Response:
    """List the files."""
    inputs = Inputs.of(home)
    return render(request, "downloads.html", home, files=_offered(inputs), command=inputs.files and _command(inputs))


@router.get("/file/{place:path}")
def download(home: TheHome, place: str) -> Response:
    """One of the listed files. It is never shown in the browser, where an uploaded page could run as the app."""
    if place not in (offered := _offered(Inputs.of(home))):
        raise HTTPException(404, Message("app_no_such_file"))
    path = offered[place][1]
    return FileResponse(path, filename=path.name, media_type="application/octet-stream")


@router.get("/intervals.csv")
def marks(service: TheService, home: TheHome) -> Response:
    """The marks, as `train --labels` takes them."""
    summary = shown_summary(service, home)
    intervals = [Interval(*mark.on(summary.get("clock", ""))[:3]) for mark in home.draft or home.state.marks]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "intervals.csv"
        write_intervals(intervals, summary.get("zone", "UTC"), path)
        return Response(path.read_bytes(), headers={"Content-Disposition": "attachment"}, media_type="text/csv")
