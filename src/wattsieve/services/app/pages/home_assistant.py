"""The Home Assistant page: connect, choose sensors, see the last sync, and disconnect."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Form, Request, Response

from wattsieve.core.errors import InputError
from wattsieve.services.app.store import Home
from wattsieve.services.app.syncing import CHOSEN, FOUND, SERVER, STATUS, Syncer, is_linked, server_of, supervisor
from wattsieve.services.app.web import TheHome, TheService, redirect, render

_PAGE = "home-assistant"
Text = Annotated[str, Form()]
Column = Annotated[list[str], Form(default_factory=list)]


@asynccontextmanager
async def _syncing(app: FastAPI) -> AsyncIterator[None]:
    app.state.syncer = Syncer(app.state.service)
    try:
        yield
    finally:
        app.state.syncer.close()


def _syncer(request: Request) -> Syncer:
    syncer: Syncer = request.app.state.syncer
    return syncer


TheSyncer = Annotated[Syncer, Depends(_syncer)]
router = APIRouter(lifespan=_syncing)


def _sensors(home: Home) -> dict[str, Any]:
    """Those that Home Assistant last listed, and any chosen one that it no longer does."""
    chosen = [one["sensor"] for one in (home.private.get(CHOSEN) or {}).get("choices", [])]
    found = {one["id"]: one for one in home.private.get(FOUND) or []}
    return found | {one["id"]: one | {"state": "gone"} for one in chosen if one["id"] not in found}


def _page(request: Request, home: Home, problem: InputError | None = None, **entered: Any) -> Response:
    # Asked first: a sync that ended between the two would show neither as under way nor as done.
    is_syncing = _syncer(request).is_syncing(home)
    server, last = server_of(home), home.private.get(STATUS) or {}
    values = {
        "is_add_on": bool(supervisor()),
        "address": server and server["address"],
        "typed_address": "",
        "is_linked": is_linked(home),
        "is_syncing": is_syncing,
        "sensors": list(_sensors(home).values()),
        "chosen": home.private.get(CHOSEN) or {"choices": [], "writes": False},
        "sync_problem": last.get("problem"),
        "minutes_ago": round((time.time() - last["synced_s"]) / 60) if "synced_s" in last else None,
        "parts": last.get("sent", {}).get("parts", []),
        "problem": problem and str(problem),
    }
    return render(request, "home_assistant.html", home, 400 if problem else 200, **values | entered)


@router.post("/home-assistant")
def start(request: Request, service: TheService, syncer: TheSyncer) -> Response:
    """Make a home for Home Assistant's readings. An add-on connects at once."""
    home = service.store.add("Home")
    return connect(request, home, syncer) if supervisor() else redirect(request, home, _PAGE)


@router.get("/homes/{home_id}/home-assistant")
def show(request: Request, home: TheHome) -> Response:
    """The form to connect, or else the last sync and the sensors."""
    return _page(request, home)


@router.post("/homes/{home_id}/home-assistant/connect")
def connect(request: Request, home: TheHome, syncer: TheSyncer, address: Text = "", token: Text = "") -> Response:
    """Try an address with a token, and keep both if they work. A stored token never serves another address."""
    from wattsieve.services.home_assistant import client
    from wattsieve.services.home_assistant.sensors import take_inventory

    own, server = supervisor(), None
    try:
        server = client.Server(**own) if own else client.Server.typed(address, token)
        with client.connect(server) as connection:
            found = [asdict(one) for one in take_inventory(connection).sensors.values()]
    except InputError as error:
        return _page(request, home, error, typed_address=server.address if server else "")
    syncer.change(home, **{SERVER: {"address": server.address} if own else asdict(server), FOUND: found})
    return redirect(request, home, _PAGE)


@router.post("/homes/{home_id}/home-assistant/choose")
def choose(
    request: Request, home: TheHome, syncer: TheSyncer, sensor: Column, role: Column, name: Column, writes: Text = ""
) -> Response:
    """Store the form's rows, each a sensor with its role and name, and sync."""
    from wattsieve.services.home_assistant.sensors import APPLIANCE, Choice, Sensor, check_choices

    if not (server := server_of(home)):
        return redirect(request, home, _PAGE)
    known = {key: Sensor(**one) for key, one in _sensors(home).items()}
    choices = [
        Choice(known[key], measured, (called.strip() or known[key].name) if measured == APPLIANCE else "")
        for key, measured, called in zip(sensor, role, name, strict=False)
        if key in known
    ]
    chosen = {"address": server["address"], "choices": list(map(asdict, choices)), "writes": bool(writes)}
    try:
        check_choices(choices)
    except InputError as error:
        return _page(request, home, error, chosen=chosen)
    syncer.change(home, **{CHOSEN: chosen | {"name": syncer.statistics_name(home)}})
    return redirect(request, home, _PAGE)


@router.post("/homes/{home_id}/home-assistant/sync")
def sync(request: Request, home: TheHome, syncer: TheSyncer) -> Response:
    """Sync now."""
    syncer.ask(home)
    return redirect(request, home, _PAGE)


@router.post("/homes/{home_id}/home-assistant/disconnect")
def disconnect(request: Request, home: TheHome, syncer: TheSyncer) -> Response:
    """Forget the token, and stop syncing. The readings and the statistics stay."""
    syncer.change(home, **{SERVER: None, FOUND: None})
    return redirect(request, home, _PAGE)
