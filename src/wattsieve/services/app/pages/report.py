"""The report, or the question that holds it up; and the marks that are made on its timeline."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Body, Request, Response
from markupsafe import Markup
from pydantic import AfterValidator, Field

from wattsieve.readings.time.zones import find_zone
from wattsieve.services.app.pages.appliances import usable_name
from wattsieve.services.app.settings import SETTINGS
from wattsieve.services.app.web import TheHome, TheService, render, shown_result
from wattsieve.workflows.marks import Mark

router = APIRouter(prefix="/homes/{home_id}")
_Second = Annotated[int, Field(ge=0, lt=2**33)]
_Clock = Annotated[str, AfterValidator(lambda zone: (zone and find_zone(zone)) or "")]
_Marks = Annotated[list[tuple[Annotated[str, Field(max_length=200)], _Second, _Second, _Clock]], Body()]


@router.get("/report")
def report(request: Request, service: TheService, home: TheHome) -> Response:
    """Show the report. While a change is worked on, it is the one from before."""
    result = shown_result(service, home)
    summary = result.summary if result else {}
    if result is None or "question" in summary:
        asked = {"question": summary.get("question"), "columns": summary.get("columns", [])}
        return render(request, "no_report.html", home, 200, settings=SETTINGS, **asked)
    draft, learnt = home.draft, home.state.marks
    marks = [mark.on(summary["clock"]) for mark in (learnt if draft is None else draft)]
    return render(
        request,
        "report.html",
        home,
        summary=summary,
        body=Markup(result.body.read_text(encoding="utf-8")),
        kept={"marks": marks, "clock": summary["clock"], "hasLearnt": bool(learnt)},
        has_draft=draft not in (None, learnt),
    )


@router.put("/draft", status_code=204)
def keep_marks(home: TheHome, marks: _Marks) -> None:
    """Keep the marks as they are on the timeline, named or not."""
    home.set_draft(tuple(Mark(*one) for one in marks))


@router.put("/marks", status_code=204)
def learn_marks(service: TheService, home: TheHome, marks: _Marks) -> None:
    """Learn from these marks, in place of any before."""
    named = tuple(Mark(usable_name(name), start_s, max(start_s, end_s), clock) for name, start_s, end_s, clock in marks)
    words = f"Taught {len(named)} mark{'s' * (len(named) != 1)}" if named else "Removed the marks"
    service.change(home, words, lambda state: replace(state, marks=named))
    home.set_draft(named)
