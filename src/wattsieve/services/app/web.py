"""What every page uses: the service, the home in its URL, templates and redirects."""

from functools import cache
from typing import Annotated, Any

import jinja2
from fastapi import Depends, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from wattsieve.appliances.names import display_name
from wattsieve.core.messages import Message
from wattsieve.report.formatting import amount, duration, percent, power
from wattsieve.services.app.guards import MOST_UPLOAD_BYTES, relative_root
from wattsieve.services.app.results import Inputs, Result
from wattsieve.services.app.service import Service
from wattsieve.services.app.settings import ROLES, worded
from wattsieve.services.app.store import Home, file_name

# A home's pages, as the last part of the URL and the words on its tab.
TABS = {
    "report": "Report",
    "appliances": "Appliances",
    "tariffs": "Tariffs",
    "readings": "Readings",
    "home-assistant": "Home Assistant",
    "downloads": "Downloads",
}


def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def _home(request: Request, home_id: str) -> Home:
    if home := _service(request).store.find(home_id):
        return home
    raise HTTPException(404, Message("app_no_such_home"))


async def _form(request: Request) -> dict[str, str]:
    return {key: value for key, value in (await request.form()).items() if isinstance(value, str)}


TheForm = Annotated[dict[str, str], Depends(_form)]
TheService = Annotated[Service, Depends(_service)]
TheHome = Annotated[Home, Depends(_home)]


@cache
def _templates() -> jinja2.Environment:
    loaders = [
        jinja2.PackageLoader(__package__, "assets/templates"),
        jinja2.PackageLoader("wattsieve.report", "assets"),
    ]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    formats = (amount, display_name, duration, file_name, percent, power, worded)
    environment.filters.update({function.__name__: function for function in formats}, prose=worded)
    environment.globals["column_roles"] = ROLES
    return environment


def render(request: Request, template: str, home: Home | None = None, status: int = 200, **values: Any) -> HTMLResponse:
    """A page from a template that extends `base.html`. With a `home` it has that home's tabs, progress and undo."""
    shared = {
        "root": relative_root(request),
        "home": home,
        "history": home and home.history,
        "work": home and _service(request).status(home),
        "tabs": TABS,
        "tab": [*request.scope["path"].split("/"), "", ""][3],
        "most_bytes": MOST_UPLOAD_BYTES,
        "problem": None,
    }
    return HTMLResponse(_templates().get_template(template).render(shared | values), status)


def redirect(request: Request, home: Home | None = None, page: str = "") -> RedirectResponse:
    """Send the browser on to one of a home's pages, or with no home to a page at the app's top."""
    return RedirectResponse(relative_root(request) + (f"homes/{home.id}/{page}" if home else page), 303)


def shown_result(service: Service, home: Home) -> Result | None:
    """The home's result, or while that is worked out, the one before."""
    inputs = Inputs.of(home)
    if inputs.result.is_done:
        return inputs.result
    return Result.latest(home) if service.status(home)["working"] else None


def shown_summary(service: Service, home: Home) -> dict[str, Any]:
    """The summary of `shown_result`, or an empty one."""
    return result.summary if (result := shown_result(service, home)) else {}
