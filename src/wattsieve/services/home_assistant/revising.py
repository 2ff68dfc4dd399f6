"""How far back each sending revises. Adapting shifts every past hour a little, and rewriting years is slow work."""

import time
from collections.abc import Mapping
from typing import Any

from wattsieve.core.recording import DAY_S
from wattsieve.models.split import Split
from wattsieve.services.home_assistant.client import Client
from wattsieve.services.home_assistant.statistics import hourly_kwh, write_statistics
from wattsieve.services.live.loads import lasting_names, load_pulses

RECENT_S, ALL_EVERY_S = 14 * DAY_S, 7 * DAY_S


def send_split(
    client: Client, home: str, title: str, split: Split, last: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Write a split's statistics, and return a record as JSON's types, to be given as `last` the next time.

    Only the recent hours are revised, unless there is no `last`, all were last revised a week ago, or the parts have
    changed. They have if a numbered load is no longer the same machine.
    """
    kwh, loads = hourly_kwh(split), load_pulses(split.route.engine.profiles)
    record = {"parts": sorted(kwh.columns), "loads": loads, "revised_s": time.time()}
    revise_from_s = 0
    if last and last["parts"] == record["parts"] and 0 <= time.time() - last["revised_s"] < ALL_EVERY_S:
        names = lasting_names(loads, last["loads"], ())
        if all(column == name for column, name in names.items()):
            record, revise_from_s = dict(last), int(kwh.index[-1]) - RECENT_S
    write_statistics(client, home, title, split.verdicts, kwh, revise_from_s)
    return record
