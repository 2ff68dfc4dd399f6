"""From labelled homes to a checked model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from wattsieve.core.errors import InputError
from wattsieve.core.recording import Recording
from wattsieve.engines.context.engine import ContextEngine, shared_inputs
from wattsieve.engines.context.settings import Settings
from wattsieve.engines.interface import Engine
from wattsieve.engines.periods import SINGLE_RUNS
from wattsieve.engines.registry import engine_class
from wattsieve.models.model import Model
from wattsieve.training.days import is_ever_on, subsample_days
from wattsieve.training.remix.training_sets import training_sets
from wattsieve.training.validation import check_of, held_back_rows

MOST_APPLIANCES = 100
_MOST_ROWS = 1_000_000
# The three engines that check the model train with this share of its effort, so their errors lean to the high side.
_CHECKING_EFFORT = 0.2
# Trees that mostly saw readings this fast did badly at 60 s, so such a model gets a second set for slow files.
_FAST_UNDER_S = 20


@dataclass(frozen=True)
class Recipe:
    """Which engine to fit, and how. `context_features` is for the papers' engines; `settings` for `context`."""

    engine: str = "context"
    context_features: bool = False
    seed: int = 0
    settings: Settings = field(default_factory=Settings)

    def fit(self, homes: Sequence[Recording], appliances: Sequence[str], is_check: bool = False) -> Engine:
        """An engine that only checks the model is lighter, and need not split slower files."""
        homes = [home for home in homes if any(is_ever_on([home], name) for name in appliances)]
        if self.engine != ContextEngine.name:
            papers_engine = engine_class(self.engine)(context=self.context_features)  # type: ignore[call-arg]
            return papers_engine.fit(homes, appliances, self.seed)
        settings = replace(self.settings, effort=self.settings.effort * (_CHECKING_EFFORT if is_check else 1))

        def taught(some: Sequence[Recording]) -> list[Recording]:
            return training_sets(some, appliances, shared_inputs(homes), self.seed, settings.effort)

        engine = ContextEngine(settings).fit(taught(homes), appliances, self.seed)
        if max(home.period_s for home in homes) < _FAST_UNDER_S and not is_check:
            engine.fit_slow(taught([home.coarsened(round(60 / home.period_s)) for home in homes]), self.seed)
        return engine


def span_of(homes: Sequence[Recording]) -> tuple[str, str]:
    start, end = min(home.start_s for home in homes), max(home.end_s for home in homes)
    return datetime.fromtimestamp(start, UTC).isoformat(), datetime.fromtimestamp(end, UTC).isoformat()


def fit_model(homes: Sequence[Recording], recipe: Recipe) -> Model:
    """Learn every appliance that is ever on. Labels are in watts, with NaN for unknown."""
    engine_class(recipe.engine)
    for home in homes:
        SINGLE_RUNS.require(home)
    sources, span = ", ".join(home.source for home in homes[:3]), span_of(homes)
    names = list(dict.fromkeys(name for home in homes for name in home.appliances))
    if len(names) > MOST_APPLIANCES:
        raise InputError(
            f"{sources}: {len(names)} appliances is past the limit of {MOST_APPLIANCES}. Use --appliances."
        )
    homes = [subsample_days(home, max(_MOST_ROWS // len(homes), 20_000)) for home in homes if home.appliances]
    appliances = [name for name in names if is_ever_on(homes, name)]
    if not appliances:
        cause = f"{', '.join(names)} never switched on while the mains was read" if names else "it holds only the mains"
        raise InputError(
            f"{sources}: there is no appliance to learn, because {cause}. Add a column of watts for an appliance "
            "over days when it ran, or mark when it ran and pass --labels."
        )
    notes = tuple(f"{name} was skipped, because it is never switched on." for name in names if name not in appliances)
    held_back = held_back_rows(homes, appliances, lambda seen, some: recipe.fit(seen, some, is_check=True))
    engine = recipe.fit(homes, appliances)
    engine.heed({name: (rows.table[0], rows.table[1]) for name, rows in held_back.items()})
    checks = {name: check_of(name, rows) for name, rows in held_back.items()}
    return Model(engine, span, recipe.seed, checks, notes)
