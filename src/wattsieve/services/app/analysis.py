"""The job that brings a home's result up to date. It runs in the worker."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import escape

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.progress import announce
from wattsieve.core.recording import Recording
from wattsieve.readings.plans.draft import Draft
from wattsieve.readings.sources import read_recording
from wattsieve.report.build import Report, report_on_recording, write_text
from wattsieve.report.comparison import comparison
from wattsieve.report.page import span_dates
from wattsieve.report.train_command import train_command
from wattsieve.services.app.embedding import embedded
from wattsieve.services.app.estimates import Estimates
from wattsieve.services.app.questions import question
from wattsieve.services.app.results import Inputs, newest_first
from wattsieve.services.app.store import read_json, write_json
from wattsieve.solar.net_meter import with_solar
from wattsieve.workflows.inspection import describe
from wattsieve.workflows.learning import Learnt, Lessons, learn
from wattsieve.workflows.models import load

# A result is quick to make again from its model, so few are kept.
_MOST_KEPT = {"results": 5, "models": 30}


def analyse(inputs: Inputs) -> None:
    """Write the result of `inputs`: a report, or the question that stopped it."""
    draft, estimates = Draft(), Estimates(inputs.home.folder / "estimates")
    try:
        announce("Reading your files")
        with _unpacking_in(inputs.home.scratch):
            home = read_recording(inputs.files, inputs.reading, draft=draft)
        summary = _reported(inputs, home, home.zone if draft.moves_with_zone else "", estimates)
    except InputError as error:
        # A full disk is no question about the readings, and trying again may mend it.
        if error.message.code == "output_unwritable":
            raise
        summary = {"question": question(error.message, _columns(draft))}
    summary["columns"] = _columns(draft)
    write_json(inputs.result.summary_path, _plain(summary, inputs))
    estimates.drop_unused()
    for name, most in _MOST_KEPT.items():
        for folder in newest_first(inputs.home.folder / name)[most:]:
            # Its mark of being whole goes first.
            for mark in folder.glob("*.json"):
                mark.unlink()
            shutil.rmtree(folder)


def _columns(draft: Draft) -> list[str]:
    return list(dict.fromkeys(series.column for plan in draft.plans() for series in plan.series if series.column))


@contextmanager
def _unpacking_in(folder: Path) -> Iterator[None]:
    """A job that is stopped leaves its temporary copies of readings, so they go where deleting the home finds them."""
    folder.mkdir(exist_ok=True)
    before, tempfile.tempdir = tempfile.tempdir, str(folder)
    try:
        yield
    finally:
        tempfile.tempdir = before
        shutil.rmtree(folder, ignore_errors=True)


def _reported(inputs: Inputs, as_read: Recording, clock: str, estimates: Estimates) -> dict[str, Any]:
    result, home = inputs.result, with_solar(as_read, inputs.location)
    state = inputs.state
    lessons = Lessons(state.marks, state.names, inputs.reading.appliances, bool(inputs.fed or state.retrainings))
    learnt = learn(home, lessons, clock, partial(_kept, inputs, estimates), estimates.keeping)
    announce("Writing your report")
    report, tariff_problem = _priced(inputs, home, learnt)
    report.write_page(result.page, Message("demo_is_simulated") if inputs.state.is_demo else "")
    page = inputs.home.plain(result.page.read_text(encoding="utf-8").replace(*_folder_as_html(inputs)))
    write_text(result.page, page)
    write_text(result.body, embedded(page))
    if learnt:
        learnt.model.save(result.model)
    figures = report.figures
    return {
        "understood": describe(as_read),
        "dates": span_dates(np.array([home.start_s, home.end_s]), home.zone),
        "has_mains": "mains" in home.channels,
        "zone": home.zone,
        "clock": clock,
        "has_submeters": bool(home.appliances),
        "shows_runs": not home.is_coarse,
        "cards": learnt.cards if learnt else [],
        "verdicts": {name: part["verdict"] for name, part in figures["appliances"].items()},
        "learning_problem": learnt and learnt.problem,
        "tariff_problem": tariff_problem,
        "comparison": comparison(figures),
    }


def _kept(inputs: Inputs, estimates: Estimates, step: str, make: Callable[[], Learnt]) -> Learnt:
    """What `make` gives, made once for the inputs that the step depends on. The cards are written last."""
    folder = inputs.home.folder / "models" / (inputs.adapting_key if step == "adapting" else inputs.training_key)
    if (folder / "cards.json").exists():
        os.utime(folder)
        return Learnt(estimates.keeping(load(folder / "home.model")), read_json(folder / "cards.json"))
    learnt = make()
    learnt.model.save(folder / "home.model")
    write_json(folder / "cards.json", learnt.cards)
    return learnt


def _folder_as_html(inputs: Inputs) -> tuple[str, str]:
    return str(escape(str(inputs.home.folder))), str(inputs.home.folder)


def _priced(inputs: Inputs, home: Recording, learnt: Learnt | None) -> tuple[Report, str | None]:
    """The report, and what is wrong with its tariffs. A tariff that cannot be used does not hold up the rest."""
    paths, problem = [inputs.home.path(kept) for kept in inputs.state.tariffs], None
    named = replace(inputs.reading, plan=inputs.state.plan and inputs.home.path(inputs.state.plan).name)
    command = train_command([path.name for path in inputs.files], named, home.zone)
    model, split = (learnt.model, learnt.split) if learnt else (None, None)
    # The model already holds the list of appliances.
    reading = replace(inputs.reading, appliances=None) if model else inputs.reading
    while True:
        try:
            return report_on_recording(home, reading, model, paths, command, split=split), problem
        except InputError as error:
            if not paths:
                raise
            paths, problem = paths[: len(paths) > 1], str(error)


def _plain(value: Any, inputs: Inputs) -> Any:
    """A summary with no paths in its text."""
    if isinstance(value, dict):
        return {key: _plain(one, inputs) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(one, inputs) for one in value]
    return inputs.home.plain(value) if isinstance(value, str) else value
