"""Tariffs: entered in a form or given as files, and compared."""

import io
from dataclasses import replace
from typing import Annotated, Any

import tomlkit
from fastapi import APIRouter, Form, Request, Response, UploadFile

from wattsieve.appliances.names import snake_case
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.insights.tariffs.price_check import check_prices
from wattsieve.insights.tariffs.tariff import names_a_file, read_tariff, toml_values
from wattsieve.services.app.pages.readings import chosen
from wattsieve.services.app.service import Service
from wattsieve.services.app.state import State
from wattsieve.services.app.store import Home, file_name, safe_name
from wattsieve.services.app.tariff_form import MOST_BANDS, PRICES, form_fields, tariff_values
from wattsieve.services.app.web import TheForm, TheHome, TheService, redirect, render, shown_summary

router = APIRouter(prefix="/homes/{home_id}")


def _listed(home: Home) -> list[dict[str, Any]]:
    values = {kept: toml_values(home.path(kept)) or {} for kept in home.state.tariffs}
    return [
        {"kept": kept, "name": one.get("name", file_name(kept)), "values": one, "form": form_fields(one)}
        for kept, one in values.items()
    ]


def _page(
    request: Request, service: Service, home: Home, form: dict[str, str], error: Message | None = None
) -> Response:
    is_unlikely = bool(error and error.code.startswith("tariff_looks_like"))
    if error and is_unlikely:
        error = Message("app_prices_unlikely", **error.fields)
    return render(
        request,
        "tariffs.html",
        home,
        400 if error else 200,
        problem=error and home.plain(error),
        summary=shown_summary(service, home),
        tariffs=_listed(home),
        form=form,
        is_unlikely=is_unlikely,
        prices=PRICES,
        most_bands=MOST_BANDS,
    )


@router.get("/tariffs")
def tariffs(request: Request, service: TheService, home: TheHome, edit: str = "") -> Response:
    """Show the tariffs, and a form for a new one or for the one to `edit`."""
    listed = _listed(home)
    edited = next((one["form"] | {"replaces": edit} for one in listed if one["kept"] == edit and one["form"]), None)
    return _page(
        request, service, home, edited or {"currency": listed[0]["values"].get("currency", "") if listed else ""}
    )


@router.post("/tariffs")
def save(request: Request, service: TheService, home: TheHome, form: TheForm) -> Response:
    """Add the form's tariff, or put it in the place of the one that it `replaces`. It may also give the home's zone."""
    before, zone = home.state.tariffs, form.get("zone", "").strip()
    try:
        values = {"name": f"Tariff {len(before) + 1}" if before else "My tariff"} | tariff_values(form)
        kept = home.keep(f"{snake_case(values['name']) or 'tariff'}.toml", io.BytesIO(tomlkit.dumps(values).encode()))
        check_prices(read_tariff(home.path(kept)), zone or shown_summary(service, home).get("zone", "UTC"))
    except InputError as error:
        return _page(request, service, home, form, error.about("").message)

    def saved(state: State) -> State:
        listed = [kept if one == form.get("replaces") else one for one in state.tariffs]
        options = {**state.options, "zone": zone} if zone else state.options
        return replace(state, tariffs=tuple(dict.fromkeys([*listed, kept])), options=options)

    service.change(home, f"Saved the tariff “{values['name']}”", saved)
    return redirect(request, home, "tariffs" if before else "report")


@router.post("/tariff-files")
def upload(request: Request, service: TheService, home: TheHome, files: list[UploadFile] | None = None) -> Response:
    """Add tariffs from files. A table of prices that one of them names is part of that one."""
    before = home.state.tariffs
    try:
        kept = _kept_tariffs(home, chosen(files), shown_summary(service, home).get("zone", "UTC"))
    except InputError as error:
        return _page(request, service, home, {}, error.message)
    words = f"Added {', '.join(map(file_name, kept))}"
    service.change(home, words, lambda state: replace(state, tariffs=tuple(dict.fromkeys([*state.tariffs, *kept]))))
    return redirect(request, home, "tariffs" if before else "report")


def _kept_tariffs(home: Home, files: list[UploadFile], zone: str) -> list[str]:
    contents, needs = {safe_name(file.filename or ""): file.file for file in files}, {}
    for name, content in contents.items():
        values = toml_values(home.path(home.keep(name, content))) or {}
        needs[name] = [values[key] for key in ("price", "export_price") if names_a_file(values.get(key))]
        # A path would let an upload read the server's own files.
        if missing := [one for one in needs[name] if one not in contents or one == name]:
            raise InputError("app_tariff_needs_file", name, name=missing[0])
    tables = {one for named in needs.values() for one in named}
    tops = [name for name in contents if name not in tables or needs[name]]
    kept = [home.keep(name, contents[name], [(one, contents[one]) for one in needs[name]]) for name in tops]
    for one in kept:
        read_tariff(home.path(one), zone, home.state.options.get("date_order"))
    return kept


@router.post("/tariff-in-use")
def use(request: Request, service: TheService, home: TheHome, kept: Annotated[str, Form()]) -> Response:
    """Say which tariff the home is on."""

    def first(state: State) -> State:
        return replace(state, tariffs=tuple(sorted(state.tariffs, key=lambda one: one != kept)))

    service.change(home, "Changed the tariff in use", first)
    return redirect(request, home, "tariffs")
