"""The ranking of tariffs, as the page and the terminal print it."""

from typing import Any

from wattsieve.report.formatting import duration, money

# With less than this, a season is missing.
_NEARLY_A_YEAR_DAYS = 330


def comparison(figures: dict[str, Any]) -> dict[str, Any] | None:
    """The table's `header` and `rows` of text, with the `words` and `notes` below it. None without two tariffs."""
    if len(tariffs := figures["tariffs"]) < 2:
        return None
    currency = figures["tariff"]["currency"]

    def cost(row: dict[str, Any], key: str) -> str:
        bounds = row["cost_range"] if row[key] is None else [row[key]]
        return " to ".join(money(bound, currency) for bound in bounds) + " or more" * bool(row["may_cost_more"])

    def against(row: dict[str, Any]) -> str:
        if row["in_use"] or not row["saving"]:
            return "in use" if row["in_use"] else "cannot tell" if row["saving"] is None else "the same"
        amount = "at least " * row["saving_is_least"] + money(abs(row["saving"]), currency)
        return f"{amount} {'less' if row['saving'] > 0 else 'more'}"

    columns = {"Tariff": [row["name"] for row in tariffs], "Cost": [cost(row, "cost") for row in tariffs]}
    columns["Against yours"] = [against(row) for row in tariffs]
    words = f"Each tariff is applied to the same {duration(figures['known_days'] * 24)} of readings."
    if figures["known_days"] < _NEARLY_A_YEAR_DAYS:
        words += " Other seasons may rank them differently."
    if any(row["shifted_cost"] is not None and abs(row["shifted_cost"] - row["cost"]) >= 0.005 for row in tariffs):
        columns["After shifting"] = ["" if r["shifted_cost"] is None else cost(r, "shifted_cost") for r in tariffs]
        words += " After shifting, flexible appliances run when the report would advise under that tariff."
    names: dict[str, list[str]] = {}
    for row in tariffs:
        for note in row["notes"]:
            names.setdefault(note, []).append(row["name"])
    notes = [f"{'; '.join(about)}: {note}" for note, about in names.items()]
    return {"header": list(columns), "rows": list(zip(*columns.values(), strict=True)), "words": words, "notes": notes}
