"""Time both papers' methods beside their peers, on the same simulated readings.

    python benchmarks/papers.py [ga] [ga-large] [anfis] [scale] [operators] [--full]

Needs the `bench` extra. Peers run on one thread, as does wattsieve unless a row says otherwise. A slow peer is timed
on a few generations or epochs and scaled up; `--full` runs the ANFIS peers to the end.
"""

import argparse
import contextlib
import io
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits
from timing import peak_mb, time_call

from wattsieve.appliances.simulator import simulate_home
from wattsieve.cli.printing import print_table
from wattsieve.core.threads import limit_threads
from wattsieve.engines.papers.power_states import learn_levels, load_classes, nearest_states
from wattsieve.fuzzy import AnfisRegressor
from wattsieve.fuzzy.fitness import encode, mean_squared_errors
from wattsieve.fuzzy.genetic import GeneticSettings, evolve, gene_bounds
from wattsieve.fuzzy.hybrid import step_factor
from wattsieve.fuzzy.rules import as_floats
from wattsieve.fuzzy.samples import Samples
from wattsieve.fuzzy.start import grid_start, voting_start

PAPER = GeneticSettings()
NODES, EPOCHS, RIDGE, STEP = 200, 20, 0.1, 0.01
# By thread count. CPU time is least disturbed by other work on the machine, but two threads need the wall clock.
CLOCKS = {1: time.process_time, 2: time.perf_counter}


def readings(rows, seed=0):
    """Simulated mains and appliances' watts. No two mains values are equal, so merging rows gains nothing."""
    home, random = simulate_home(20, period_s=6, seed=seed), np.random.default_rng(seed)
    mains = as_floats(home.channels["mains"] + random.random(len(home)))
    watts = np.array([home.channels[name] for name in home.appliances])
    distinct = np.unique(mains, return_index=True)[1]
    chosen = random.choice(distinct[~np.isnan(mains + watts.sum(axis=0))[distinct]], rows, replace=False)
    return mains[chosen], dict(zip(home.appliances, watts[:, chosen], strict=True))


def search_problem(rows):
    """The paper's: 15 rules from k-means, to be fitted to the number of each row's load combination."""
    mains, watts = readings(rows + rows // 10)
    levels = [learn_levels(own, seed=0) for own in watts.values()]
    states = np.array([nearest_states(*pair) for pair in zip(watts.values(), levels, strict=True)])
    classes = load_classes(states, levels, 15, every_state=False)[1]
    mains, classes = mains[classes >= 0][None, :rows], classes[classes >= 0][:rows]
    start = voting_start(mains, classes, 15, as_floats(np.arange(1, 16)[:, None]), seed=0)
    return start, gene_bounds(start, (1, 15), 1), mains, as_floats(classes + 1)


def numpy_fitness(population, mains, numbers, dtype):
    """Each genome's mean squared error, in plain NumPy."""
    errors, mains, numbers = [], mains.astype(dtype), numbers.astype(dtype)
    for centres, widths, consequents in population.astype(dtype).reshape(len(population), 3, -1):
        exponents = np.square((mains - centres[:, None]) / widths[:, None])
        strengths = np.exp(exponents.min(axis=0) - exponents)
        errors.append(np.mean(np.square(consequents @ strengths / strengths.sum(axis=0) - numbers)))
    return np.array(errors)


def pymoo_search(start, bounds, fitness, generations, seed=0):
    """pymoo's GA with the paper's sizes and kinds of operator, from the same first generation. Its least error."""
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.core.problem import Problem
    from pymoo.operators.crossover.ux import UniformCrossover
    from pymoo.operators.mutation.gauss import GaussianMutation
    from pymoo.optimize import minimize

    class Rules(Problem):
        def _evaluate(self, population, out, *_, **__):
            out["F"] = fitness(population)

    low, high = np.array(bounds, np.float64)
    first = low + (high - low) * np.random.default_rng(seed).random((PAPER.population, len(low)), np.float32)
    first[0] = encode(start)
    algorithm = GA(
        pop_size=PAPER.population,
        n_offsprings=sum(PAPER.offspring_counts[1:]),
        sampling=first,
        crossover=UniformCrossover(prob=PAPER.crossover_share),
        mutation=GaussianMutation(sigma=PAPER.mutation_rate, prob=1 - PAPER.crossover_share, prob_var=1.0),
        eliminate_duplicates=False,
    )
    problem = Rules(n_var=len(low), n_obj=1, xl=low, xu=high)
    return float(minimize(problem, algorithm, ("n_gen", generations + 1), seed=seed).F[0])


def genetic_search(rows, peer_generations, repeats, seeds, mutations):
    """Print the time and final error of our GA and of pymoo's, on `rows` rows."""
    start, bounds, mains, numbers = search_problem(rows)
    samples = Samples.merged(mains, numbers)
    assert len(samples) == rows

    def ours(threads, seed=0, breeding=PAPER):
        with limit_threads(threads):
            return evolve(start, bounds, Samples.merged(mains, numbers), breeding, seed).curve[-1]

    ours(2, breeding=replace(PAPER, generations=1))
    kernel = partial(mean_squared_errors, samples=samples)
    pymoo_search(start, bounds, kernel, 1)
    times, errors = {}, {}
    for mutation, threads in product(mutations, (1, 2)):
        search = partial(ours, threads, breeding=replace(PAPER, mutation=mutation))
        times[f"wattsieve, {mutation} mutation", threads], error = time_call(search, repeats, CLOCKS[threads])
        others = [search(seed=seed) for seed in range(1, seeds)] if threads == 2 else []
        errors[f"wattsieve, {mutation} mutation"] = np.mean([error, *others])
    # Our kernel gives the same fitness, so pymoo can be run to the end for its error.
    with limit_threads(2):
        theirs = np.mean([pymoo_search(start, bounds, kernel, PAPER.generations, seed) for seed in range(seeds)])
    for dtype in ("float64", "float32"):
        fitness = partial(numpy_fitness, mains=mains, numbers=numbers, dtype=dtype)
        seconds, _ = time_call(partial(pymoo_search, start, bounds, fitness, peer_generations), clock=CLOCKS[1])
        times[f"pymoo, NumPy {dtype}", 1] = seconds * (PAPER.generations + 1) / (peer_generations + 1)
        errors[f"pymoo, NumPy {dtype}"] = theirs
    first = next(iter(times.values()))
    lines = [
        [name, str(threads), f"{seconds:.2f}", f"{seconds / first:.2f}", f"{times[name, 1] / seconds:.2f}",
         f"{errors[name]:.4f}"]
        for (name, threads), seconds in times.items()
    ]  # fmt: skip
    print_table(
        ["", "threads", "seconds", "× the first row", "gain from threads", f"final MSE, {seeds} seeds"],
        [*lines, ["always the mean", "-", "-", "-", "-", f"{numbers.var():.4f}"]],
        title=f"The GA, 350 × 200, on {rows:,} rows. pymoo is scaled from {peer_generations} generations.",
    )


def operators():
    """Print the GA's final error for each pair of mutation and crossover."""
    start, bounds, mains, numbers = search_problem(2300)
    samples, rows = Samples.merged(mains, numbers), []
    for mutation, crossover in product(("chance", "scale"), ("scattered", "affine")):
        breeding = replace(PAPER, mutation=mutation, crossover=crossover)
        errors = [evolve(start, bounds, samples, breeding, seed).curve[-1] for seed in range(5)]
        rows.append([mutation, crossover, f"{np.mean(errors):.4f} ±{np.std(errors, ddof=1):.4f}"])
    print_table(["mutation", "crossover", "final MSE, 5 seeds"], rows, title="The GA's operators on 2,300 rows")


def numpy_anfis(mains, watts, epochs):
    """The same hybrid learning, on a dense rows × rules matrix. Takes and returns scaled values."""
    start = grid_start(mains.min(), mains.max(), NODES)
    centres, widths = start.centres[:, 0].astype(np.float64), start.widths[:, 0].astype(np.float64)

    def fire(values, centres, widths):
        offsets = (values[:, None] - centres) / widths
        exponents = np.square(offsets)
        strengths = np.exp(exponents.min(axis=1, keepdims=True) - exponents)
        return offsets, strengths / strengths.sum(axis=1, keepdims=True)

    step, errors, fitted, since_change = STEP, [], [], 0
    for epoch in range(epochs):
        offsets, strengths = fire(mains, centres, widths)
        moments = strengths.T @ watts * (1 + RIDGE / (strengths.sum(axis=0) + 0.01))
        consequents = np.linalg.solve(strengths.T @ strengths + RIDGE * np.eye(NODES), moments)
        outputs = strengths @ consequents
        errors.append(np.mean(np.square(outputs - watts)))
        fitted.append((centres, widths, consequents))
        if (factor := step_factor(errors[since_change:])) != 1:
            step, since_change = step * factor, epoch
        pull = (outputs - watts)[:, None] * strengths * (consequents - outputs[:, None]) * offsets
        slopes = np.array([pull.sum(axis=0), (pull * offsets).sum(axis=0)]) / widths
        slopes *= step / np.linalg.norm(slopes)
        centres, widths = centres - slopes[0], np.maximum(widths - slopes[1], 1e-4)
    *premises, consequents = fitted[np.argmin(errors)]
    return lambda values: fire(values, *premises)[1] @ consequents


def toolbox_anfis(mains, watts, epochs):
    """neuro-fuzzy-toolbox's hybrid learning, in one batch. Its consequents are linear."""
    import neuro_fuzzy_toolbox as toolbox
    import torch

    torch.set_num_threads(1)
    inputs, targets = torch.tensor(mains[:, None], dtype=torch.float32), torch.tensor(watts, dtype=torch.float32)
    model = toolbox.h_ANFIS(1, NODES, membership_function=toolbox.Gaussian_MF(), rule_reduced=True)
    model.init_premises(inputs)
    trainer = toolbox.Hybrid_learning_algorithm(
        epochs,
        torch.nn.functional.mse_loss,
        ridge_lambda=RIDGE,
        optimizer=toolbox.NormalizedGradientDescent,
        optimizer_params={"gamma": STEP},
    )
    # A batch sampler hands over all rows at once. The default would collate them one by one.
    loader = torch.utils.data.DataLoader(
        torch.utils.data.TensorDataset(inputs, targets), sampler=[slice(None)], batch_size=None
    )
    with contextlib.redirect_stdout(io.StringIO()):
        trainer(model, loader, verbose=False)

    def predict(values):
        # Its epoch ends on a gradient step, which leaves the consequents stale. This refit is not timed.
        model.init_consequents(inputs, targets, ridge_lambda=RIDGE)
        return model.predict(torch.tensor(values[:, None], dtype=torch.float32)).numpy().ravel()

    return predict


def our_anfis(mains, watts, epochs):
    """Fit wattsieve's ANFIS on one thread, and return its predicting function."""
    regressor = AnfisRegressor(NODES, epochs, n_jobs=1).fit(mains[:, None], watts)
    return lambda values: regressor.predict(values[:, None])


def anfis(peer_epochs):
    """Print the time and error of our ANFIS and of its peers, which run for `peer_epochs`."""
    mains, watts = readings(130_000)
    unit = watts["kettle"].std(dtype=np.float64)
    zero = -watts["kettle"].mean(dtype=np.float64) / unit
    mains, watts = (mains - mains.mean()) / mains.std(dtype=np.float64), watts["kettle"] / unit + zero
    seen, held = slice(100_000), slice(100_000, None)

    def errors(predict):
        misses = unit * (predict(mains) - watts)
        return [f"{np.sqrt(np.mean(np.square(misses[rows]))):.2f}" for rows in (seen, held)]

    rows, ours = [], None
    for name, fit in {"wattsieve": our_anfis, "plain NumPy": numpy_anfis, "neuro-fuzzy-toolbox": toolbox_anfis}.items():
        fit(mains[:2000], watts[:2000], 1)
        epochs = peer_epochs if ours else EPOCHS
        seconds, predict = time_call(partial(fit, mains[seen], watts[seen], epochs), 1 if ours else 5, CLOCKS[1])
        seconds *= EPOCHS / epochs
        ours = ours or seconds
        rows.append([name, str(epochs), f"{seconds:.3f}", f"{seconds / ours:.0f}", *errors(predict)])
    if peer_epochs != EPOCHS:
        rows.insert(
            1, ["wattsieve", str(peer_epochs), "-", "-", *errors(our_anfis(mains[seen], watts[seen], peer_epochs))]
        )
    print_table(
        ["", "epochs run", "seconds for 20", "× our time", "training RMSE, W", "held-back RMSE, W"],
        [*rows, ["always zero", "-", "-", "-", *errors(lambda _: zero)]],
        title="ANFIS, 200 functions, 100,000 rows",
    )


def fit_at_scale(rows):
    """Seconds, and this process's peak memory in MB."""
    mains, watts = readings(100_000)
    random = np.random.default_rng(0)
    drawn = random.integers(len(mains), size=rows)
    mains, watts = mains[drawn] * random.uniform(0.5, 1.5, rows), watts["kettle"][drawn].astype(np.float64)
    our_anfis(mains[:2000], watts[:2000], 1)
    seconds, _ = time_call(partial(our_anfis, mains, watts, EPOCHS), clock=CLOCKS[1])
    return seconds, peak_mb()


def scale():
    """Print ANFIS's time and memory up to five million rows."""
    rows = []
    for count in (500_000, 1_500_000, 5_000_000):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            seconds, megabytes = fresh.submit(fit_at_scale, count).result()
        rows.append([f"{count:,}", f"{seconds:.2f}", f"{seconds / count * 1e6:.2f}", f"{megabytes:.0f}"])
    print_table(["rows", "seconds", "µs a row", "peak MB"], rows, title="ANFIS, 200 functions, 20 epochs")


def main():
    """Run the parts named on the command line, or else all."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help="Default: all.")
    parser.add_argument("--full", action="store_true", help="Run the ANFIS peers for all 20 epochs.")
    arguments = parser.parse_args()
    parts = {
        "ga": partial(genetic_search, 2300, peer_generations=30, repeats=3, seeds=5, mutations=("chance", "scale")),
        "ga-large": partial(genetic_search, 100_000, peer_generations=1, repeats=1, seeds=1, mutations=("chance",)),
        "anfis": partial(anfis, EPOCHS if arguments.full else 2),
        "scale": scale,
        "operators": operators,
    }
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"there is no part called {unknown.pop()}")
    with threadpool_limits(1):
        for name in arguments.parts or parts:
            parts[name]()
            print(flush=True)


if __name__ == "__main__":
    main()
