import itertools

import numpy as np
import pytest

from wattsieve.insights.advice.scheduling import LARGEST_GROUP, Job, schedule


def random_case(seed, count, slots):
    """Jobs that fit as they are, under a cap that often binds, with some negative prices."""
    random = np.random.default_rng(seed)
    price, jobs, free_from = random.integers(-2, 9, slots) / 10, [], [0, 0]
    for appliance in random.integers(0, 2, count):
        load = random.integers(1, 4, random.integers(1, 4)).astype(float)
        start = free_from[appliance] + random.integers(0, 2)
        free_from[appliance] = start + len(load)
        starts = np.r_[start, start + np.sort(random.choice(np.arange(1, 8), 3, replace=False))]
        jobs.append(Job(appliance, load, starts, np.array([load @ price[s : s + len(load)] for s in starts])))
    return jobs, np.maximum(random.integers(1, 6, slots), drawn(jobs, [0] * count, slots)[0])


def drawn(jobs, choices, slots):
    load, busy = np.zeros(slots), np.zeros((2, slots))
    for job, choice in zip(jobs, choices, strict=True):
        load[job.slots(job.starts[choice])] += job.load
        busy[job.appliance, job.slots(job.starts[choice])] += 1
    return load, busy


def cost(jobs, choices, room):
    load, busy = drawn(jobs, choices, len(room))
    fits = (load <= room).all() and busy.max() <= 1
    return sum(job.costs[choice] for job, choice in zip(jobs, choices, strict=True)) if fits else np.inf


@pytest.mark.parametrize("seed", range(40))
def test_equals_brute_force(seed):
    jobs, room = random_case(seed, 5, 32)
    cheapest = min(cost(jobs, choices, room) for choices in itertools.product(range(4), repeat=len(jobs)))
    assert cost(jobs, schedule(jobs, room), room) == pytest.approx(cheapest)


def test_a_chain_too_long_to_solve_at_once_still_fits_and_saves():
    jobs, room = random_case(0, 5 * LARGEST_GROUP, 25 * LARGEST_GROUP)
    assert cost(jobs, schedule(jobs, room), room) < cost(jobs, [0] * len(jobs), room)
