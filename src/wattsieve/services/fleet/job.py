"""The work on one home, as a worker does it."""

import hashlib
import json
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from wattsieve.core.arrays import Floats
from wattsieve.core.clock import iso_time
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import REMAINDER, Recording
from wattsieve.core.threads import limit_threads
from wattsieve.insights.usage.ledger import make_ledger
from wattsieve.insights.usage.parts import MEASURED, Parts
from wattsieve.insights.usage.totals import find_peaks
from wattsieve.models.model import Model
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording
from wattsieve.readings.summary import used_watts
from wattsieve.readings.writing import write_blocks
from wattsieve.services.fleet.claim import Claim
from wattsieve.services.fleet.homes import home_name, own_output
from wattsieve.services.fleet.layout import RECEIPTS, SPLITS, is_results_folder
from wattsieve.services.fleet.locations import Location
from wattsieve.services.fleet.outcomes import DailyProfile, Outcome
from wattsieve.services.fleet.weather import FleetWeather
from wattsieve.solar.sun import Place
from wattsieve.workflows.models import load


def model_bytes(model: Model) -> bytes:
    """The contents of the model's file, for sending to workers."""
    with TemporaryDirectory(prefix="wattsieve-") as folder:
        model.save(Path(folder, "model"))
        return Path(folder, "model").read_bytes()


def _solar_facts(home: Recording) -> dict[str, str | float]:
    """The summary's columns on generation. They stay empty where the home exports for an unknown reason."""
    if solar := home.solar_estimate:
        return {"solar_kwh": solar.kwh, "solar_verdict": solar.verdict, "solar_peak_kw": solar.peak_kw}
    if "solar" in home.channels:
        return {"solar_kwh": home.kwh(home.channels["solar"]), "solar_verdict": MEASURED}
    return {} if home.kwh(home.exported) else {"solar_kwh": 0.0}


def _peak_facts(home: Recording, used: Floats) -> dict[str, float]:
    """The summary's `peak_kw`, which is the report's highest peak."""
    whole = Parts(home, used, {}, {})
    peaks = find_peaks(whole, make_ledger(whole, None))
    return {"peak_kw": peaks[0]["watts"] / 1000} if peaks else {}


@dataclass(frozen=True)
class Job:
    """What all homes of a run share: the input folder, the claimed output, the reading options and the model.

    Each worker gets it once. `version` is the client's wattsieve, which the workers' must match.
    """

    source: Location
    claim: Claim
    options: ReadOptions
    model_file: bytes = field(repr=False)
    version: str = field(default_factory=lambda: version("wattsieve"))
    location: Place = None
    weather: FleetWeather | None = None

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
        """Write the home's split and its receipt, unless the receipt shows that the same split is there already."""
        output = self.claim.folder
        split, receipt = output / SPLITS / f"{home}.parquet", output / RECEIPTS / f"{home}.json"
        storage, fingerprint = output.filesystem, self._fingerprint(path, weather)
        # A missing or damaged receipt only means doing the work again.
        with suppress(OSError, ValueError, LookupError, TypeError):
            earlier = json.loads(storage.cat_file(receipt.path))
            if (earlier["fingerprint"], earlier["bytes"]) == (fingerprint, storage.size(split.path)):
                return replace(Outcome(**earlier["outcome"]), was_finished=True)
        with split.writing() as target:
            outcome = self._split(home, path, weather, target)
            size = target.stat().st_size
            # A worker can outlive a run that was killed.
            self.claim.require()
            # The receipt is removed first and written last, so that it never describes another run's split.
            receipt.remove()
        with receipt.writing() as scratch:
            scratch.write_text(json.dumps({"fingerprint": fingerprint, "bytes": size, "outcome": vars(outcome)}))
        return outcome

    def _split(self, home: str, path: Path, weather: Path | None, target: Path) -> Outcome:
        recording, profile = read_recording([path], replace(self.options, weather=weather)), DailyProfile()
        notes: list[str] = [Message("weather_missing_for_home")] if self.weather and not weather else []
        verdicts: dict[str, str] = {}
        if self._model.routes[-1].engine.periods_.needs_weather and not self._model.can_split(recording):
            # Daily and monthly readings still have a total.
            whole = recording.with_channels({"mains": recording.net_use, REMAINDER: recording.consumption})
            write_blocks([profile.add(whole)], target)
            notes.append(Message("too_coarse_without_weather", path.name))
        else:
            split = self._model.split(recording, self.options.appliances, location=self.location)
            write_blocks(map(profile.add, split.blocks()), target)
            recording, verdicts = split.readings, {name: split.verdicts[name] for name in split.shown}
            notes += split.notes
        used, span_s = used_watts(recording), recording.end_s - recording.start_s
        facts: dict[str, str | float] = {
            "start": iso_time(recording.start_s),
            "end": iso_time(recording.end_s),
            "zone": recording.zone,
            "period_s": recording.period_s,
            "coverage": int(np.count_nonzero(~np.isnan(used))) * recording.period_s / span_s,
            "mains_kwh": recording.kwh(used),
            **_peak_facts(recording, used),
            **_solar_facts(recording),
            "split_coverage": profile.seconds / span_s,
            "notes": " ".join([*recording.notes, *notes]).replace(str(path), path.name),
        }
        kwh = {name: by_hour.tolist() for name, by_hour in profile.kwh.items()}
        return Outcome(home, facts=facts, verdicts=verdicts, kwh_by_hour=kwh, hours_split=profile.hours.tolist())
