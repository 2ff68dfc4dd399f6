"""The cheapest start for each job, such that no appliance overlaps itself and the load stays within a limit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from wattsieve.core.arrays import Doubles, Ints

# Jobs that can overlap are solved together. A longer chain is solved this many at a time, so that time stays linear.
LARGEST_GROUP = 16
_MOST_NODES = 200
# Among equal costs the earliest start wins. Per slot of delay, as a share of the largest saving in the group.
_DELAY_PENALTY = 1e-7
_OBJECTIVE_SCALE = 1e3
_SLACK = 1e-6


@dataclass(frozen=True)
class Job:
    """One run to be scheduled, of the appliance numbered `appliance`.

    `load` is its kWh in each slot. It may begin at any slot of `starts`, for the matching one of `costs`. The first
    of `starts` is the recorded one.
    """

    appliance: int
    load: Doubles
    starts: Ints
    costs: Doubles

    def slots(self, start: int) -> slice:
        """The slots that it fills if it begins at `start`."""
        return slice(start, start + len(self.load))


def schedule(jobs: Sequence[Job], headroom: Doubles) -> Ints:
    """The cheapest start of each job, as an index into its `starts`.

    `headroom` is the most that the jobs together may draw in each slot. They must fit in it at their recorded starts.
    """
    choices = np.zeros(len(jobs), np.int64)
    # Row 0 is the headroom that is left. Each later row is an appliance: 1 where it is free, and 0 where it runs.
    left = np.vstack([headroom + _SLACK, np.ones((max((job.appliance for job in jobs), default=0) + 1, len(headroom)))])

    def place(members: Sequence[int], sign: int) -> None:
        for member in members:
            _place(left, jobs[member], jobs[member].starts[choices[member]], sign)

    place(range(len(jobs)), 1)
    for group in _groups(jobs):
        place(group, -1)
        choices[group] = _solve([jobs[member] for member in group], left)
        place(group, 1)
    return choices


def _place(left: Doubles, job: Job, start: int, sign: int = 1) -> None:
    left[0, job.slots(start)] -= sign * job.load
    left[1 + job.appliance, job.slots(start)] -= sign


def _groups(jobs: Sequence[Job]) -> Iterator[list[int]]:
    """Jobs whose possible slots overlap, in groups of at most `LARGEST_GROUP`."""
    group: list[int] = []
    reach = 0
    for member in sorted(range(len(jobs)), key=lambda member: jobs[member].starts.min()):
        job = jobs[member]
        if group and (job.starts.min() >= reach or len(group) == LARGEST_GROUP):
            yield group
            group = []
        group.append(member)
        reach = max(reach, job.starts.max() + len(job.load))
    if group:
        yield group


def _solve(jobs: Sequence[Job], left: Doubles) -> Ints:
    """The best start of each job, by an integer programme with one binary variable for each job and start."""
    firsts = np.cumsum([0, *(len(job.starts) for job in jobs)])
    extra = np.concatenate([job.costs - job.costs[0] for job in jobs])
    if extra.min() >= 0:
        return np.zeros(len(jobs), np.int64)
    delays = np.concatenate([np.abs(job.starts - job.starts[0]) for job in jobs])
    objective = (extra / -extra.min() + _DELAY_PENALTY * delays) * _OBJECTIVE_SCALE

    def best(scores: Doubles) -> Ints:
        return np.array([part.argmin() for part in np.split(scores, firsts[1:-1])])

    low = min(int(job.starts.min()) for job in jobs)
    window = left[:, low : max(int(job.starts.max()) + len(job.load) for job in jobs)]
    # Most groups need no search, because every job can have its own best start.
    choices, trial = best(objective), window.copy()
    for job, choice in zip(jobs, choices, strict=True):
        _place(trial, job, job.starts[choice] - low)
    if trial.min() >= 0:
        return choices
    usage, limits = _usage(jobs, firsts, window, low)
    one_start = sparse.csr_array((np.ones(firsts[-1]), np.arange(firsts[-1]), firsts))
    result = milp(
        objective,
        integrality=1,
        bounds=Bounds(0, 1),
        constraints=[LinearConstraint(one_start, 1, 1), LinearConstraint(usage, ub=limits)],
        options={"mip_rel_gap": 0, "node_limit": _MOST_NODES, "presolve": False},
    )
    # The recorded starts always fit, so they are kept if the search ends with nothing better.
    return best(-result.x) if result.x is not None and result.fun < 0 else np.zeros(len(jobs), np.int64)


def _usage(jobs: Sequence[Job], firsts: Ints, window: Doubles, low: int) -> tuple["sparse.csr_array", Doubles]:
    """The constraint matrix and its limits, for the cells of `window` that could run out. It starts at slot `low`."""
    most = np.zeros_like(window)
    cells, variables, amounts = [], [], []
    for job, first in zip(jobs, firsts, strict=False):
        slots = (job.starts[:, None] - low + np.arange(len(job.load))).ravel()
        for row, amount in ((0, job.load), (1 + job.appliance, np.ones(len(job.load)))):
            cells.append(row * window.shape[1] + slots)
            variables.append(first + np.repeat(np.arange(len(job.starts)), len(amount)))
            amounts.append(np.tile(amount, len(job.starts)))
            most[row, np.unique(slots)] += amount.max()
    # An appliance runs one job at a time, so its largest job bounds its load.
    largest = {job.appliance: max(j.load.max() for j in jobs if j.appliance == job.appliance) for job in jobs}
    most[0] = np.minimum(most[0], sum(largest.values()))
    entries = np.concatenate(amounts), (np.concatenate(cells), np.concatenate(variables))
    tight = np.flatnonzero(most > window)
    return sparse.csr_array(entries, shape=(window.size, firsts[-1]))[tight], window.ravel()[tight]
