"""What a user can say about their files. Imports nothing heavy, because the command line loads it at start."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """Each field settles something that a file may leave open. None means: take it from the file."""

    zone: str | None = None
    unit: str | None = None
    mains: str | None = None
    date_order: str | None = None
    start: str | None = None
    end: str | None = None
    period: str | int | None = None
    appliances: str | None = None
