"""From labelled homes to a checked model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from wattsieve.core.clock import iso_time
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S, FINE_PERIOD_S, USE_CHANNELS, Recording
from wattsieve.engines.context.fitting import fit_context_engine, shared_inputs
from wattsieve.engines.context.prior import Prior
from wattsieve.engines.context.settings import Settings
from wattsieve.engines.interface import Engine
from wattsieve.engines.interval.trained import TrainedIntervalEngine
from wattsieve.engines.network.engine import Network
from wattsieve.engines.periods import INTERVALS, SINGLE_RUNS, PeriodRange
from wattsieve.engines.registry import PAPER_ENGINES
from wattsieve.models.model import Model
from wattsieve.models.route import Route
from wattsieve.training.days import is_ever_on, subsample_days
from wattsieve.training.remix.training_sets import training_sets
from wattsieve.training.rules import with_rules
from wattsieve.training.validation import check_of, fit_folds, held_back_rows

MOST_APPLIANCES = 100
_MOST_ROWS = 1_000_000
# The three engines that check the model train with this share of its effort, so their errors lean to the high side.
_CHECKING_EFFORT = 0.2
# Trees that mostly saw readings under 20 s apart did badly at 60 s, so such a model gets a second engine for these.
_FAST_UNDER_S, _SLOW_PERIOD_S, _SLOW = 20, 60, PeriodRange(40, FINE_PERIOD_S)
_DAYS_FOR_HABITS = 28


def reads_prior(period_s: int, effort: float, wanted: bool | None = None) -> bool:
    """Whether `context` reads a pretrained network's outputs at this period: if `wanted`, or else where that is cheap.

    The network takes the same time for a day at any period. It would make fast readings split several times slower.
    """
    return period_s <= FINE_PERIOD_S and (period_s >= _FAST_UNDER_S and effort >= 1 if wanted is None else wanted)


@dataclass(frozen=True)
class Recipe:
    """How to fit an engine. `context_features` is for the papers' engines; `settings` and `prior` for `context`."""

    engine: str = "context"
    context_features: bool = False
    seed: int = 0
    settings: Settings = field(default_factory=Settings)
    prior: Network | None = None

    def __post_init__(self) -> None:
        if self.engine not in (engines := ("context", *PAPER_ENGINES)):
            raise InputError("unknown_engine", name=self.engine, engines=", ".join(engines))

    def fit(self, homes: Sequence[Recording], appliances: Sequence[str]) -> Engine:
        """One engine, unchecked."""
        homes = [home for home in homes if any(is_ever_on([home], name) for name in appliances)]
        if self.engine in PAPER_ENGINES:
            return PAPER_ENGINES[self.engine](self.context_features).fit(homes, appliances, self.seed)
        if any(home.is_coarse for home in homes):
            return TrainedIntervalEngine.fit(homes, appliances, self.settings.effort, self.seed)
        remixes = training_sets(homes, appliances, shared_inputs(homes), self.seed, self.settings.effort)
        return fit_context_engine(remixes, appliances, self.settings, self.seed, self._prior_for(homes))

    def _prior_for(self, homes: Sequence[Recording]) -> Prior | None:
        if not self.prior:
            return None
        # Habits are one home's, so a model of several has none.
        if len(homes) > 1:
            return Prior.of(self.prior, [])
        days = subsample_days(homes[0], _DAYS_FOR_HABITS * DAY_S // homes[0].period_s)
        return Prior.of(self.prior, list(days.segments()))


def span_of(homes: Sequence[Recording]) -> tuple[str, str]:
    """The earliest start and the latest end, in ISO 8601."""
    return iso_time(min(home.start_s for home in homes)), iso_time(max(home.end_s for home in homes))


def fit_model(homes: Sequence[Recording], recipe: Recipe) -> Model:
    """Learn every appliance that is ever on. Labels are in watts, with NaN for unknown."""
    for home in homes:
        (SINGLE_RUNS if recipe.engine in PAPER_ENGINES else INTERVALS).require(home)
    sources, span = ", ".join(home.source for home in homes[:3]), span_of(homes)
    names = list(dict.fromkeys(name for home in homes for name in home.appliances))
    if len(names) > MOST_APPLIANCES:
        raise InputError("too_many_appliances", sources, count=len(names), most=MOST_APPLIANCES)
    homes = [subsample_days(home, max(_MOST_ROWS // len(homes), 20_000)) for home in homes if home.appliances]
    appliances = [name for name in names if is_ever_on(homes, name)]
    if not appliances:
        raise InputError("appliances_never_on" if names else "only_the_mains", sources, names=", ".join(names))
    notes = tuple(Message("appliance_skipped", name=name) for name in names if name not in appliances)
    routes = [with_rules(route, homes, recipe.seed) for route in _routes(homes, appliances, recipe)]
    return Model(routes, span, recipe.seed, notes)


def _routes(homes: Sequence[Recording], appliances: Sequence[str], recipe: Recipe) -> list[Route]:
    """An engine for each range of periods, with what the held-back days show at a period in that range."""
    effort = recipe.settings.effort
    light = replace(recipe, settings=replace(recipe.settings, effort=effort * _CHECKING_EFFORT, live=False))
    folds, engine = fit_folds(homes, appliances, light.fit), recipe.fit(homes, appliances)
    engines = {engine.periods_.finest_s: engine}
    if recipe.engine == "context" and max(home.period_s for home in homes) < _FAST_UNDER_S:
        inputs = {*engine.inputs_, *USE_CHANNELS, *appliances}
        slow = [home.only(inputs).coarsened(round(_SLOW_PERIOD_S / home.period_s)) for home in homes]
        engines[_SLOW_PERIOD_S] = recipe.fit(slow, appliances)
        engines[_SLOW_PERIOD_S].periods_ = _SLOW
        engine.periods_ = replace(engine.periods_, slowest_s=_SLOW.finest_s - 1)
    held_back = [held_back_rows(folds, appliances, period_s) for period_s in engines]
    for one in engines.values():
        one.calibrate_thresholds({name: (rows.true, rows.estimate) for name, rows in held_back[0].items()})
    return [
        Route(one, {name: check_of(name, rows, has_rules=bool(one.rules())) for name, rows in checked.items()})
        for one, checked in zip(engines.values(), held_back, strict=True)
    ]
