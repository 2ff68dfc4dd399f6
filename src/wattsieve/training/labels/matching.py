"""Which marked appliances an adapted model already follows, so that their marks need only name its columns."""

from collections.abc import Mapping, Sequence

import numpy as np

from wattsieve.appliances.catalogue import CLIMATE, kind_of, shipped_columns
from wattsieve.models.checks import GOOD, ROUGH
from wattsieve.models.split import Split
from wattsieve.training.labels.marks import MarkedRuns

# A few marked cycles show little of such a machine, which may also run steadily for hours.
THERMOSTATS = (*CLIMATE, "fridge")
# Of the marked energy, which holds some of other loads'. scripts/tune_marks.py chooses it.
LEAST_SHARE = 0.7
# A column that mostly draws more than the marked runs do holds some larger machine too.
_MOST_LEVEL_RATIO = 1.3


def _is_trusted(split: Split, column: str) -> bool:
    # Marks show a programme's quiet phases poorly, so they seldom improve on even a rough column.
    enough = (GOOD, ROUGH) if kind_of(column).behaviour == "programme" else (GOOD,)
    return column in THERMOSTATS or split.verdicts[column] in enough


def _holds(split: Split, columns: Sequence[str], marked: MarkedRuns) -> bool:
    """Whether the columns hold most of the energy of the marked runs, and no larger machine."""
    watts, profiles = np.nansum([split.watts.channels[name] for name in columns], axis=0), split.route.engine.profiles
    held = sum(np.minimum(watts[run.first : run.end], run.watts).sum() for run in marked.runs)
    level = max((profiles[name].watts for name in columns if name in profiles and name in split.shown), default=np.inf)
    return (
        held >= LEAST_SHARE * sum(run.watts.sum() for run in marked.runs) and level < _MOST_LEVEL_RATIO * marked.level
    )


def followed_columns(marks: Mapping[str, MarkedRuns], split: Split) -> dict[str, str]:
    """The marked name for each column that holds its runs, and is either a thermostat's or its own and well found.

    `split` is of the readings in which the runs were marked.
    """
    names: dict[str, str] = {}
    own = {name: [one for one in shipped_columns(name) if one in split.appliances] for name in marks}
    claims = [(name, columns) for name, columns in own.items() if columns]
    # A freezer may lie in the fridge's column. But a water heater that lies in heating's was mistaken for it.
    strangers = [name for name in marks if name not in split.appliances and set(own[name]) <= set(THERMOSTATS)]
    claims += [(name, [column]) for name in strangers for column in THERMOSTATS if column in split.appliances]
    for name, columns in claims:
        is_free = name not in names.values() and not names.keys() & columns
        if is_free and all(_is_trusted(split, column) for column in columns) and _holds(split, columns, marks[name]):
            names |= dict.fromkeys(columns, name)
    return names
