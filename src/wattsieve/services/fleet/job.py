"""The work on one home, as a worker does it."""

import hashlib
import json
import os
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import Recording
from wattsieve.core.threads import limit_threads
from wattsieve.insights.usage.parts import Parts
from wattsieve.models.model import Model
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording
from wattsieve.services.fleet.claim import Claim
from wattsieve.services.fleet.facts import loads_found, usage_facts
from wattsieve.services.fleet.homes import home_name, own_output
from wattsieve.services.fleet.hours import HourlyLoad
from wattsieve.services.fleet.layout import RECEIPTS, SPLITS, hourly_file, is_results_folder
from wattsieve.services.fleet.locations import Location
from wattsieve.services.fleet.outcomes import Outcome
from wattsieve.services.fleet.pricing import price_home
from wattsieve.services.fleet.splitting import SplitRecord, read_parts, split_home
from wattsieve.services.fleet.tariffs import FleetTariffs
from wattsieve.services.fleet.weather import FleetWeather
from wattsieve.solar.net_meter import with_solar
from wattsieve.solar.sun import Place
from wattsieve.workflows.models import load


def model_bytes(model: Model) -> bytes:
    """The contents of the model's file, for sending to workers."""
    with TemporaryDirectory(prefix="wattsieve-") as folder:
        model.save(Path(folder, "model"))
        return Path(folder, "model").read_bytes()


@dataclass(frozen=True)
class Job:
    """What all homes of a run share: the input folder, the claimed output, the options, the model and the tariffs.

    Each worker gets it once. `version` is the client's wattsieve, which the workers' must match.
    """

    source: Location
    claim: Claim
    options: ReadOptions
    model_file: bytes = field(repr=False)
    version: str = field(default_factory=lambda: version("wattsieve"))
    location: Place = None
    weather: FleetWeather | None = None
    tariffs: FleetTariffs = field(default_factory=FleetTariffs)

    def run(self, entry: str) -> Outcome:
        """Split the home in the source's file or folder `entry`, unless that is done. A failure is an outcome too."""
        try:
            # A worker outlives a run, and may remember folders as they were.
            for place in (self.source, self.claim.folder):
                place.real.filesystem.invalidate_cache()
            if entry == home_name(entry) and is_results_folder(self.source / entry):
                return Outcome(entry, passed_over="a fleet's results")
            # The cluster runs a home on each core already.
            with limit_threads(1), (self.source / entry).reading() as path:
                if kind := own_output(path):
                    return Outcome(entry, passed_over=kind)
                try:
                    with self.weather.file_of(home_name(entry)) if self.weather else nullcontext() as weather:
                        return self._finish(home_name(entry), path, weather)
                except InputError as error:
                    return Outcome(home_name(entry), str(error).replace(str(path), entry))
        except Exception as error:
            return Outcome(home_name(entry), f"{entry}: {type(error).__name__}: {error}")

    @cached_property
    def _model(self) -> Model:
        with TemporaryDirectory(prefix="wattsieve-") as folder:
            Path(folder, "model").write_bytes(self.model_file)
            return load(Path(folder, "model"))

    @cached_property
    def _digest(self) -> bytes:
        return hashlib.sha256(repr((self.version, self.options, self.location)).encode() + self.model_file).digest()

    def _fingerprint(self, path: Path, weather: Path | None) -> str:
        """A hash of the version, options, model and files. It reads contents, as an edit can keep size and date."""
        digest = hashlib.sha256(self._digest + (weather.read_bytes() if weather else b""))
        for file in sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]:
            with file.open("rb") as content:
                digest.update(bytes(file.relative_to(path.parent)) + hashlib.file_digest(content, "sha256").digest())
        return digest.hexdigest()

    def _finish(self, home: str, path: Path, weather: Path | None) -> Outcome:
        """Write the home's split, its hourly load and its receipt, but for what the receipt shows to be there."""
        output = self.claim.folder
        split, receipt = output / SPLITS / f"{home}.parquet", output / RECEIPTS / f"{home}.json"
        hourly, storage, fingerprint = hourly_file(output, home), output.filesystem, self._fingerprint(path, weather)
        earlier = None
        # A missing or damaged receipt only means doing the work again.
        with suppress(OSError, ValueError, LookupError, TypeError):
            stored = json.loads(storage.cat_file(receipt.path))
            if (stored["fingerprint"], stored["bytes"]) == (fingerprint, storage.size(split.path)):
                earlier = SplitRecord(**stored["split"]), Outcome(**stored["outcome"]), stored["bytes"]
                if (stored["tariffs"], stored["hourly_bytes"]) == (self.tariffs.digest, storage.size(hourly.path)):
                    return replace(earlier[1], was_finished=True)
        recording = read_recording([path], replace(self.options, weather=weather))
        readings = with_solar(recording, self.location)
        with split.reading() if earlier else split.writing() as file:
            if earlier:
                record, outcome, size = earlier
            else:
                record, outcome = split_home(home, readings, self._model, self.options.appliances, self.location, file)
                notes = list(outcome.notes)
                if self.weather and not weather:
                    notes.append(Message("weather_missing_for_home"))
                outcome = replace(outcome, notes=[note.replace(str(path), path.name) for note in notes])
                size = file.stat().st_size
            parts = read_parts(readings, file, record, outcome.verdicts)
            outcome, hours = self._figures(outcome, record, parts, recording, path)
            # A worker can outlive a run that was killed.
            self.claim.require()
            # The receipt is removed first and written last, so that it never describes another run's files.
            receipt.remove()
        with hourly.writing() as file:
            hours.save(file)
            made = {"bytes": size, "hourly_bytes": file.stat().st_size, "split": vars(record), "outcome": vars(outcome)}
        with receipt.writing() as file:
            file.write_text(
                json.dumps({"fingerprint": fingerprint, "tariffs": self.tariffs.digest, **made}, default=list)
            )
        return replace(outcome, was_finished=bool(earlier), was_repriced=bool(earlier))

    def _figures(
        self, outcome: Outcome, record: SplitRecord, parts: Parts, recording: Recording, path: Path
    ) -> tuple[Outcome, HourlyLoad]:
        """The split's `outcome` with all that follows from its `parts`. `recording` is as read from `path`."""
        with self.tariffs.copies() as tariffs:
            priced = price_home(parts, recording, tariffs, self.options)
        pricing = dict(priced.facts)
        if cause := pricing.get("cost_cause"):
            for folder in (path.parent, *(tariff.parent for tariff in tariffs.values())):
                cause = str(cause).replace(f"{folder}{os.sep}", "")
            pricing["cost_cause"] = cause
        facts = outcome.facts | usage_facts(parts, priced.ledger, priced.wait_hours)
        outcome = replace(
            outcome,
            facts=facts,
            loads=loads_found(parts, facts, record.appliances, record.is_presence_judged),
            pricing=pricing,
            bills=priced.bills,
            wait_hours=max((hours for name, hours in priced.wait_hours.items() if parts.is_trusted(name)), default=0.0),
        )
        return outcome, HourlyLoad.of(priced.ledger, priced.shifted_kwh, priced.wait_hours, outcome.unreliable)
