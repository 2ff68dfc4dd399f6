"""Octopus Energy's prices in layouts that are no table with a header, as tables with its API's column names."""

from typing import Any

import pandas as pd

from wattsieve.insights.tariffs.prices import OCTOPUS_PRICE, small_table_of
from wattsieve.readings.containers.small_tables import SmallTable

# Britain's fourteen supply regions.
_REGIONS = set("ABCDEFGHJKLMNP")
_HISTORY_COLUMNS = [f"column {number}" for number in range(1, 6)]


def api_table(content: Any, source: str) -> SmallTable | None:
    """The prices in one of the API's pages, a list of pages, or a list of their `results`. None for other JSON."""
    pages = [page for page in (content if isinstance(content, list) else [content]) if isinstance(page, dict)]
    rows = [row for page in pages for row in (page["results"] if isinstance(page.get("results"), list) else [page])]
    if not rows or not all(isinstance(row, dict) and OCTOPUS_PRICE in row for row in rows):
        return None
    keys = [key for key in ("valid_from", "valid_to", "payment_method", OCTOPUS_PRICE) if key in rows[0]]
    cells = {key: ["" if row.get(key) is None else str(row[key]) for row in rows] for key in keys}
    return small_table_of(pd.DataFrame(cells), source)


def history_table(table: SmallTable) -> SmallTable | None:
    """The prices in Energy Stats UK's history of a tariff. None for another table.

    It has no header. A row is the UTC start, the local time, the region's letter and name, and pence with tax.
    """
    start, _, region, _, pence = _HISTORY_COLUMNS
    if list(table.names) != _HISTORY_COLUMNS or not set(table.text(region)) <= _REGIONS:
        return None
    return small_table_of(
        pd.DataFrame({"valid_from": table.text(start), OCTOPUS_PRICE: table.text(pence)}), table.source
    )
