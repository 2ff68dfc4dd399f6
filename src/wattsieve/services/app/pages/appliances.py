"""Found loads and named appliances as pictures, to name, correct or dismiss."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response

from wattsieve.appliances.catalogue import KINDS
from wattsieve.appliances.names import ALWAYS_ON, canonical_name, display_name, is_found_name, snake_case
from wattsieve.core.errors import InputError
from wattsieve.core.recording import REMAINDER, is_input
from wattsieve.services.app.service import Service
from wattsieve.services.app.state import State
from wattsieve.services.app.store import Home
from wattsieve.services.app.web import TheHome, TheService, redirect, render, shown_summary
from wattsieve.workflows.namings import Naming, matched, with_name, without_name

router = APIRouter(prefix="/homes/{home_id}")
_Measure = Annotated[float, Form(ge=0, le=1e9)]


def usable_name(text: str) -> str:
    """A typed name as a column's, unless it could be taken for something other than an appliance."""
    name = canonical_name(text)
    if not snake_case(text) or is_input(name) or is_found_name(name) or name in (ALWAYS_ON, REMAINDER, "time"):
        raise InputError("app_name_unusable", name=text[:80])
    return name


def _cards(summary: dict[str, Any], namings: Sequence[Naming]) -> list[dict[str, Any]]:
    """The summary's cards, each with its `naming` as it is now, which may be newer than the summary."""
    cards = summary.get("cards", [])
    return [card | {"naming": one} for card, one in zip(cards, matched(namings, cards), strict=True)]


def _page(request: Request, service: Service, home: Home, problem: str | None = None) -> Response:
    summary, namings = shown_summary(service, home), home.state.names
    cards = _cards(summary, namings)
    in_force = [card["naming"] for card in cards]
    return render(
        request,
        "appliances.html",
        home,
        400 if problem else 200,
        problem=problem,
        summary=summary,
        cards=cards,
        unmatched=[one for one in namings if one not in in_force] if "cards" in summary else [],
        kinds=sorted({kind.name for kind in KINDS}),
    )


@router.get("/appliances")
def appliances(request: Request, service: TheService, home: TheHome) -> Response:
    """Show the cards."""
    return _page(request, service, home)


@router.post("/appliances")
def name_load(
    request: Request,
    service: TheService,
    home: TheHome,
    column: Annotated[str, Form()],
    watts: _Measure = 0,
    minutes: _Measure = 0,
    name: Annotated[str, Form(max_length=80)] = "",
    guess: Annotated[str, Form(max_length=80)] = "",
    action: Annotated[str, Form()] = "name",
) -> Response:
    """Name a column, `dismiss` it, or `reset` it to what was found."""
    try:
        new = REMAINDER if action == "dismiss" else column if action == "reset" else usable_name(guess or name)
    except InputError as error:
        return _page(request, service, home, str(error))
    summary, old, given = shown_summary(service, home), display_name(column), Naming(column, new, watts, minutes)
    cards = summary.get("cards", [])

    def named(state: State) -> State:
        if action == "reset":
            return replace(state, names=without_name(state.names, cards, given))
        return replace(state, names=with_name(state.names, cards, given, summary.get("clock", "")))

    words = {REMAINDER: f"Dismissed {old}", column: f"Reset {old}"}.get(new, f"Named {old} “{display_name(new)}”")
    service.change(home, words, named)
    return redirect(request, home, "appliances")


@router.post("/learn")
def learn_from_plugs(request: Request, service: TheService, home: TheHome) -> Response:
    """Train on the readings' own plugs and sensors, as they are now."""
    service.change(home, "Learnt from the plugs", lambda state: replace(state, retrainings=state.retrainings + 1))
    return redirect(request, home, "appliances")
