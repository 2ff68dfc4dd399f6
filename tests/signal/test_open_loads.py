import numpy as np
import pytest

from wattsieve.signal.open_loads import last_lower, open_loads

BANDS, INRUSH, LONGEST = np.array([30, 300, 1800]), 2, 60


def tracked(watts, rows):
    watts = np.asarray(watts, np.int32)
    return open_loads(watts, watts - watts.min(), np.asarray(rows), BANDS, INRUSH, LONGEST)


def slow_steps(watts):
    """[first row, last row, size] of each."""
    steps = []
    for row, change in enumerate(np.diff(watts), 1):
        if abs(change) <= 12 + watts[row] // 100:
            continue
        if steps and steps[-1][1] == row - 1 and steps[-1][2] * change > 0 and row - steps[-1][0] < 3:
            steps[-1][1:] = row, steps[-1][2] + change
        else:
            steps.append([row, row, change])
    return steps


def slow_fall(loads, fall, row):
    costs = [max(abs(one["size"] - fall) - 8, 0) / one["size"] + 0.01 * age for age, one in enumerate(loads[::-1])]
    match = loads[-1 - np.argmin(costs)] if min(costs) < 0.25 else None
    larger = next((one for one in loads[::-1] if one["size"] > fall), None)
    if larger is loads[-1] and larger is not match and row - larger["start"] <= INRUSH:
        larger["size"] -= fall
    elif match:
        match["ended"] = True
    elif larger and fall >= max(30, larger["size"] // 4):
        larger["size"] -= fall


def slow_loads(watts, low):
    """At the last row."""
    now, loads, steps = len(watts) - 1, [], slow_steps(watts)
    found = np.zeros((6, len(BANDS)), int)
    found[5] = LONGEST
    for first, last, size in steps if steps and steps[-1][1] == now else [*steps, (now, now, 0)]:
        if size >= 30:
            loads.append({"start": first, "size": size, "peak": size, "ended": False})
        elif size < 0 and loads:
            slow_fall(loads, -size, first)
        if len(loads) > 16:
            min(loads, key=lambda one: one["size"])["ended"] = True
        loads = [one for one in loads if one["size"] >= 30 and last - one["start"] <= LONGEST]
        for one in loads:
            one["ended"] |= watts[last] - low < 0.6 * one["size"]
            if one["ended"] and last - one["start"] > INRUSH and now - last < LONGEST:
                found[3:, (one["size"] >= BANDS).sum() - 1] = one["size"], last - one["start"], now - last
        loads = [one for one in loads if not one["ended"]]
    for one in loads:
        found[:3, (one["size"] >= BANDS).sum() - 1] = one["size"], now - one["start"] + 1, one["peak"] - one["size"]
    return found


def random_mains(seed):
    random = np.random.default_rng(seed)
    switches = random.random((300, 6)) < random.choice([0.01, 0.04, 0.15])
    return (100 + switches.cumsum(0) % 2 @ [45, 90, 120, 700, 2000, 2300] + random.integers(0, 18, 300)).astype(
        np.int32
    )


@pytest.mark.parametrize("watts", [*map(random_mains, range(8)), np.arange(200, dtype=np.int32) // 2 * 200])
def test_open_loads_match_their_slow_twin(watts):
    rows = np.arange(0, len(watts), 7)
    expected = np.stack([slow_loads(watts[: row + 1], watts.min()) for row in rows], axis=-1)
    np.testing.assert_array_equal(tracked(watts, rows), expected)


def test_a_fridge_stays_open_under_a_kettle():
    watts = [100] * 5 + [400] + [190] * 5 + [1000, 2190] + [2190] * 8 + [190] * 4
    loads = tracked(watts, [11, 15, 24])
    assert loads.size.T.tolist() == [[90, 810, 0], [90, 0, 2000], [90, 0, 0]]
    assert (loads.age[0].tolist(), loads.inrush[0, 2]) == ([7, 11, 20], 210)
    assert (loads.closed_size[2, 2], loads.closed_length[2, 2], loads.since_closed[2, 2]) == (2000, 10, 3)


@pytest.mark.parametrize("seed", range(4))
def test_last_lower_matches_its_slow_twin(seed):
    watts, rows, drops = random_mains(seed), np.arange(0, 300, 3), np.array([10, 100, 1000])
    found = np.array(last_lower(watts, rows, drops, LONGEST))
    for place, row in enumerate(rows):
        for number, drop in enumerate(drops):
            rises = ((age, watts[row] - watts[row - age]) for age in range(min(row + 1, LONGEST)))
            assert tuple(found[:, number, place]) == next((one for one in rises if one[1] > drop), (LONGEST, 0))
