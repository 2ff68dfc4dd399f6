"""The app's folder. Files are written once and a change is one atomic write, so a kill leaves it whole."""

import hashlib
import json
import re
import secrets
import shutil
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from wattsieve.core.errors import InputError
from wattsieve.core.outputs import atomic_output
from wattsieve.services.app.state import State
from wattsieve.workflows.marks import Mark

FORMAT = 1
MOST_UNDOS = 100
_MARKER, _HISTORY, _DRAFT = "wattsieve-store.json", "home.json", "draft.json"
# Only the server changes a home, on any of its threads.
_changing = threading.RLock()


def write_json(path: Path, content: object) -> None:
    """Write JSON atomically."""
    with atomic_output(path) as scratch:
        scratch.write_text(json.dumps(content) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    """What `write_json` wrote."""
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise InputError("store_damaged", path, error=str(error)) from None


def safe_name(name: str) -> str:
    """A user's file name as one harmless part of a path. Readers take hints from names, so most of it stays."""
    stem, dot, suffix = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", name)[-1]).strip(". ").partition(".")
    return (stem.encode()[:120].decode(errors="ignore") or "file") + dot + suffix.encode()[-60:].decode(errors="ignore")


def file_name(kept: str) -> str:
    """The name of a file that `Home.keep` stored."""
    return kept.rpartition("/")[2]


@dataclass(frozen=True)
class Private:
    """Small JSON documents that only their owner can read, such as a token. No page or download reaches them."""

    folder: Path

    def get(self, name: str) -> Any:
        """The document, or None."""
        path = self.folder / f"{name}.json"
        return read_json(path) if path.exists() else None

    def set(self, name: str, content: object) -> None:
        """Store the document. None removes it."""
        path = self.folder / f"{name}.json"
        if content is None:
            path.unlink(missing_ok=True)
            return
        self.folder.mkdir(mode=0o700, exist_ok=True)
        write_json(path, content)
        path.chmod(0o600)


@dataclass(frozen=True)
class History:
    """Each change in words with the state after it, oldest first. `position` is the one in force."""

    steps: tuple[tuple[str, State], ...]
    position: int

    @property
    def state(self) -> State:
        """The state in force."""
        return self.steps[self.position][1]

    @property
    def undoable(self) -> str | None:
        """The change that undoing would take back."""
        return self.steps[self.position][0] if self.position else None

    @property
    def redoable(self) -> str | None:
        """The change that was last undone."""
        return self.steps[self.position + 1][0] if self.position + 1 < len(self.steps) else None


@lru_cache(maxsize=16)
def _parsed(text: bytes) -> History:
    stored = json.loads(text)
    steps = tuple((step["change"], State.from_json(step["state"])) for step in stored["steps"])
    return History(steps, stored["position"])


@dataclass(frozen=True)
class Home:
    """One home's folder. It holds nothing in memory, so it can be passed to a job."""

    folder: Path

    @property
    def id(self) -> str:
        """Its part of a URL."""
        return self.folder.name

    @property
    def exists(self) -> bool:
        """False once it is deleted."""
        return (self.folder / _HISTORY).exists()

    @property
    def is_readable(self) -> bool:
        """False if something other than the app has damaged its history."""
        try:
            return bool(self.state)
        except (InputError, LookupError):
            return False

    @property
    def private(self) -> Private:
        """Its secrets, which are deleted with it."""
        return Private(self.folder / "private")

    @property
    def history(self) -> History:
        """Its changes."""
        path = self.folder / _HISTORY
        try:
            return _parsed(path.read_bytes())
        except (ValueError, LookupError, TypeError) as error:
            raise InputError("store_damaged", path, error=str(error)) from None

    @property
    def state(self) -> State:
        """The state in force."""
        return self.history.state

    def change(self, words: str, edit: Callable[[State], State]) -> None:
        """Make a change that can be undone. `words` say what it was, as in "Added a tariff"."""
        with _changing:
            history = self.history
            if (state := edit(history.state)) != history.state:
                steps = (*history.steps[: history.position + 1], (words, state))[-MOST_UNDOS - 1 :]
                self._write(History(steps, len(steps) - 1))

    def move(self, position: int) -> None:
        """Undo or redo, by putting another of the history's steps in force."""
        with _changing:
            if 0 <= position < len((history := self.history).steps):
                self._write(replace(history, position=position))

    def _write(self, history: History) -> None:
        steps = [{"change": words, "state": vars(state)} for words, state in history.steps]
        write_json(self.folder / _HISTORY, {"position": history.position, "steps": steps})

    def keep(self, name: str, content: IO[bytes], beside: Iterable[tuple[str, IO[bytes]]] = ()) -> str:
        """Store a file, with any that it needs `beside` it, and return what a `State` calls it."""
        files, digest = {safe_name(one): data for one, data in (*beside, (name, content))}, hashlib.sha256()
        for one, data in files.items():
            data.seek(0)
            digest.update(one.encode() + hashlib.file_digest(data, "sha256").digest())  # type: ignore[call-overload]
        folder = digest.hexdigest()[:16]
        for one, data in files.items():
            if not (path := self.path(f"{folder}/{one}")).exists():
                data.seek(0)
                with atomic_output(path) as scratch, scratch.open("wb") as file:
                    shutil.copyfileobj(data, file)
        return f"{folder}/{safe_name(name)}"

    def path(self, kept: str) -> Path:
        """Where a file that `keep` stored is."""
        return self.folder / "files" / kept

    def plain(self, text: str) -> str:
        """A message with the bare names of the files that it is about."""
        return re.sub(re.escape(str(self.folder)) + r"[/\\](files|feeds)[/\\]\w+[/\\]", "", text)

    @property
    def draft(self) -> tuple[Mark, ...] | None:
        """The marks on the timeline, if they were changed since they were last learnt from."""
        path = self.folder / _DRAFT
        return tuple(Mark(*one) for one in read_json(path)) if path.exists() else None

    def set_draft(self, marks: tuple[Mark, ...]) -> None:
        """Keep the marks as they are on the timeline."""
        with _changing:
            if marks == self.state.marks:
                (self.folder / _DRAFT).unlink(missing_ok=True)
            else:
                write_json(self.folder / _DRAFT, marks)

    @property
    def scratch(self) -> Path:
        """The folder for a job's temporary files."""
        return self.folder / "scratch"

    def feed(self, source: str) -> Path:
        """The folder in which a source keeps readings, as files that it writes atomically. Undo leaves them alone."""
        return self.folder / "feeds" / source

    @property
    def fed_files(self) -> list[Path]:
        """The readings from every source."""
        return sorted(self.folder.glob("feeds/*/[!.]*"))

    def tidy(self) -> None:
        """Remove what a kill left half written, and files that no step of the history uses."""
        shutil.rmtree(self.scratch, ignore_errors=True)
        for path in list(self.folder.rglob(".*.part*")):
            path.unlink()
        used = {self.path(kept).parent for _, state in self.history.steps for kept in state.files}
        for folder in set(self.folder.glob("files/*/")) - used:
            shutil.rmtree(folder)


class Store:
    """The homes in one folder, which is made if it is missing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.private = Private(self.folder / "private")
        if not (self.folder / _MARKER).exists():
            self._create()
        elif (found := read_json(self.folder / _MARKER)["format"]) != FORMAT:
            raise InputError("store_too_new", folder, found=found, known=FORMAT)

    def _create(self) -> None:
        if taken := [name for name in ("homes", "deleted", "private") if (self.folder / name).exists()]:
            raise InputError("store_folder_taken", self.folder, name=taken[0])
        try:
            # Readings show when people are at home.
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError("output_unwritable", self.folder, error=error.strerror) from None
        write_json(self.folder / _MARKER, {"format": FORMAT})

    @property
    def homes(self) -> list[Home]:
        """Every home that can be read, the last changed first."""
        return [home for home in self._all() if home.is_readable]

    @property
    def damaged(self) -> list[Home]:
        """The others, which are left as they are."""
        return [home for home in self._all() if not home.is_readable]

    def _all(self) -> list[Home]:
        histories = sorted(self.folder.glob(f"homes/*/{_HISTORY}"), key=lambda path: -path.stat().st_mtime_ns)
        return [Home(path.parent) for path in histories]

    def find(self, home_id: str) -> Home | None:
        """The home with this id."""
        home = Home(self.folder / "homes" / home_id)
        return home if re.fullmatch("[0-9a-f]{12}", home_id) and home.exists else None

    def add(self, name: str) -> Home:
        """A new home with no readings. A name that is taken gets a number."""
        with _changing:
            taken = {home.state.name for home in self.homes}
            names = (name, *(f"{name} {number}" for number in range(2, len(taken) + 2)))
            (self.folder / "homes").mkdir(mode=0o700, exist_ok=True)
            home = Home(self.folder / "homes" / secrets.token_hex(6))
            home._write(History((("", State(next(one for one in names if one not in taken))),), 0))
        return home

    def delete(self, home: Home) -> None:
        """Remove a home and all that it holds, for good. It is moved first, so that a kill leaves no half of it."""
        with _changing:
            (self.folder / "deleted").mkdir(mode=0o700, exist_ok=True)
            moved = home.folder.rename(self.folder / "deleted" / home.id)
        shutil.rmtree(moved)

    def tidy(self) -> None:
        """Finish what a kill interrupted. Call it before anything else writes."""
        shutil.rmtree(self.folder / "deleted", ignore_errors=True)
        for home in self.homes:
            home.tidy()
