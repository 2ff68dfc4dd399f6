"""The job that brings a home's result up to date. It runs in the worker."""

from dataclasses import asdict

from wattsieve.report.build import make_report
from wattsieve.services.app.results import Inputs
from wattsieve.services.app.store import write_json


def analyse(inputs: Inputs) -> None:
    """Write the result of `inputs`."""
    tariffs = [inputs.home.path(kept) for kept in inputs.state.tariffs]
    make_report(inputs.files, None, tariffs, **asdict(inputs.reading)).write_page(inputs.result.page)
    write_json(inputs.result.summary_path, {})
