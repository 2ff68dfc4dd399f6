"""A benchmark's tidy scores as tables with spreads, and those as Markdown and LaTeX."""

import re
from collections.abc import Callable, Sequence

import pandas as pd

from wattsieve.scoring.papers.results import Cell, Spread, Table

# Each score's title, its scale and its decimals.
SCORES = {
    "mae": ("Mean absolute error in W", 1, 1),
    "f1": ("F1", 1, 2),
    "energy_error": ("Daily energy error in %", 100, 0),
}
SEEN_MARK = "†"
_LATEX = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$", SEEN_MARK: r"\dag{}", "[": "{[}", "*": "{*}",
}  # fmt: skip


def case_labels(scores: pd.DataFrame) -> pd.Series:
    """Each row's home and period."""
    return scores["home"] + ", " + scores["period_s"].astype(str) + " s"


def spread_of(rows: pd.DataFrame, column: str, scale: float = 1) -> Spread | None:
    """Over seeds, of the mean over homes of the mean over appliances. None if any of those cells failed."""
    if rows["error"].notna().any():
        return None
    by_case = rows.groupby(["seed", "home", "period_s"], dropna=False)[column].mean()
    return Spread.of(by_case.groupby(level="seed", dropna=False).mean() * scale)


def _table(
    scores: pd.DataFrame, labels: pd.Series, title: str, cell: Callable[[pd.DataFrame], Cell], digits: int
) -> Table:
    methods, rows = list(scores["method"].unique()), {}
    for label, group in scores.groupby(labels, sort=False):
        is_seen = (group["pretrained_on"] == "yes").any()
        rows[f"{label}{f' {SEEN_MARK}' * bool(is_seen)}"] = [cell(group[group["method"] == name]) for name in methods]
    return Table(title, [str(labels.name), *methods], rows, digits)


def _verdicts(rows: pd.DataFrame) -> str:
    def words(column: str) -> str:
        return " or ".join(rows[column].dropna().unique())

    return f"{words('verdict')} / {words('proved')}" if words("verdict") else "-"


def tables_of(scores: pd.DataFrame) -> dict[str, Table]:
    """Each score by home and by appliance, then the verdicts and the times. A column is a method."""
    tables = {}
    # A mean over homes is of one period, and so is left out where each home has its own.
    has_mean = scores.groupby("period_s")["home"].transform("nunique") == max(scores["home"].nunique(), 2)
    summed = pd.concat([scores, scores[has_mean]], ignore_index=True)
    means = "Mean of the homes, " + scores["period_s"][has_mean].astype(str) + " s"
    by_home = pd.concat([case_labels(scores), means], ignore_index=True).rename("home")
    by_appliance = (case_labels(scores) + ": " + scores["appliance"].str.replace("_", " ")).rename("appliance")

    def cell_of(column: str, scale: float = 1) -> Callable[[pd.DataFrame], Cell]:
        return lambda rows: spread_of(rows, column, scale) or "failed"

    for column, (title, scale, digits) in SCORES.items():
        tables[column] = _table(summed, by_home, f"{title}, mean of the appliances", cell_of(column, scale), digits)
    for column, (title, scale, digits) in SCORES.items():
        tables[f"{column}_by_appliance"] = _table(scores, by_appliance, title, cell_of(column, scale), digits)
    if len(judged := scores[scores["method"].isin(scores["method"][scores["verdict"].notna()])]):
        tables["verdicts"] = _table(judged, by_appliance[judged.index], "Verdict / what it proved", _verdicts, 0)
    for column, title in (("train_cpu_s", "CPU seconds to train"), ("split_cpu_s", "CPU seconds to split")):
        tables[column] = _table(scores, case_labels(scores).rename("home"), title, cell_of(column), 1)
    return tables


def markdown_text(text: str) -> str:
    """Text that Markdown shows as it is, on one line."""
    return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", " ".join(text.split()))


def as_markdown(table: Table) -> str:
    """A heading and a pipe table."""
    head, *rows = ([markdown_text(cell) for cell in row] for row in (table.header, *table.text()))
    lines = [f"| {' | '.join(row)} |" for row in (head, ["---", *["--:"] * (len(head) - 1)], *rows)]
    return "\n".join([f"## {table.title}", "", *lines])


def _latex_text(text: str) -> str:
    return re.sub(rf"[&%$#_{{}}{re.escape(''.join(_LATEX))}]", lambda hit: _LATEX.get(hit[0], f"\\{hit[0]}"), text)


def as_latex(key: str, table: Table, legend: Sequence[str]) -> str:
    """A `table` for the booktabs package, with `legend` in its caption."""
    head, *rows = (" & ".join(map(_latex_text, row)) + r" \\" for row in (table.header, *table.text()))
    caption = _latex_text(" ".join([f"{table.title}.", *legend]))
    opening = [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}", rf"\label{{tab:{key.replace('_', '-')}}}"]
    body = [rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}", r"\toprule", head, r"\midrule", *rows]
    return "\n".join([*opening, *body, r"\bottomrule", r"\end{tabular}", r"\end{table}"])
