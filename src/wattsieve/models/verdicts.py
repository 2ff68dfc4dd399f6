"""How far to trust each appliance's estimate: what training measured, weighed with what the split in hand shows."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S, SolarEstimate
from wattsieve.engines.interface import Profile
from wattsieve.models.checks import GOOD, MARKS, OTHER_HOMES, ROUGH, SUBMETERS, THE_MAINS, UNRELIABLE, Check
from wattsieve.models.diagnostics import DailyDiagnostics, Diagnostics
from wattsieve.models.found_verdicts import judge_found
from wattsieve.models.interval_verdicts import judge_interval
from wattsieve.models.risk import MOST_RISK, MOST_RISK_FROM_OTHER_HOMES, MOST_RISK_TO_RISE, energy_ratio, weigh_risk
from wattsieve.models.route import Route

SURE_PRESENCE = 0.5
_ORDER = (UNRELIABLE, ROUGH, GOOD)
# In a single day, one missed run can be most of an appliance's energy.
_SHORTEST_FOR_GOOD_S = 1.5 * DAY_S
# Over this long, a home's use settles down enough to compare with training, and each third with the others.
_SETTLED_S = 6 * DAY_S
# At twice the learnt energy, a new load that passes for the appliance would make it unreliable.
_MOST_ENERGY_RATIO = 2
# The share of the time that a net meter may hide. It hides busy daytime hours, so these are under the limits on energy.
_MOST_EXPORT = {ROUGH: 0.4, GOOD: 0.1}


class Judgement(NamedTuple):
    """A verdict, and for any but good the `reason`: why it is no better, and what would raise it."""

    verdict: str
    reason: Message | None = None


def worst(judgements: Iterable[Judgement]) -> Judgement:
    """The first of those with the lowest verdict."""
    return min(judgements, key=lambda one: _ORDER.index(one.verdict))


def judge_all(route: Route, daily: DailyDiagnostics, period_s: int) -> dict[str, Judgement]:
    """Each appliance's verdict in one split, of readings `period_s` seconds apart."""
    checks, judged = route.checks, {}
    for name, check in checks.items():
        presence, seen = route.engine.profiles.get(name, Profile()).presence, daily.total(name)
        if check.has_unreliable_part:
            own = Judgement(UNRELIABLE, Message("sum_has_unreliable_part"))
        elif check.learnt_from == THE_MAINS:
            own = Judgement(*judge_found(name, seen, presence >= SURE_PRESENCE))
        elif check.learnt_from == OTHER_HOMES and route.engine.periods_.is_coarse:
            own = Judgement(*judge_interval(route.engine, name, check, seen))
        else:
            own = judge(check, seen, presence, period_s)
        limits = [own, *_limits(check, seen, daily.parts(name, 3), period_s)]
        judged[name] = worst(limits)
    # Another home's machine can pass for a learnt one, but seldom do most of them.
    trusted = [
        name for name, one in checks.items() if one.verdict != UNRELIABLE and one.learnt_from in (SUBMETERS, MARKS)
    ]
    fallen = [name for name in trusted if judged[name].verdict == UNRELIABLE]
    if len(fallen) >= 2 and 2 * len(fallen) >= len(trusted):
        capped = Judgement(ROUGH, Message("most_appliances_differ", remedy=_remedy(checks[fallen[0]], period_s)))
        return {name: capped if one.verdict == GOOD else one for name, one in judged.items()}
    return judged


def allowing_for_solar(judged: dict[str, Judgement], solar: SolarEstimate | None) -> dict[str, Judgement]:
    """The verdicts, no better than estimated solar allows. No check in training included its error."""
    if solar is None:
        return judged
    best = UNRELIABLE if solar.use_error > _MOST_EXPORT[ROUGH] else ROUGH
    limit = Judgement(best, Message("solar_uncertain", share=solar.use_error))
    return {name: worst([one, limit]) for name, one in judged.items()}


def allowing_for_zeros(judged: dict[str, Judgement], hidden: float) -> dict[str, Judgement]:
    """The verdicts, no better than a meter allows that reads 0 W under solar for the share `hidden` of the time."""
    limits = [*_if_hidden(hidden, "hidden_at_zero")]
    return {name: worst([one, *limits]) for name, one in judged.items()}


def _if_hidden(share: float, code: str) -> Iterator[Judgement]:
    for verdict, most in _MOST_EXPORT.items():
        if share > most:
            yield Judgement(_ORDER[_ORDER.index(verdict) - 1], Message(code, share=share))


def judge(check: Check, seen: Diagnostics, presence: float, period_s: int) -> Judgement:
    """One appliance's verdict by its risk. `presence` is how sure adapting was that the home has it."""
    remedy = _remedy(check, period_s)
    if not seen.on_energy:
        return Judgement(UNRELIABLE, Message("not_found", remedy=remedy))
    risk, term = weigh_risk(check, seen)
    # For an engine with no doubt of its own, the risk takes its error in training instead.
    cause = Message("erred_in_training") if term == "doubt" and seen.doubt is None else Message(term, remedy=remedy)
    if check.learnt_from == OTHER_HOMES:
        return _judge_pretrained(check, seen, presence, risk, cause, remedy)

    verdict = next((verdict for verdict, most in MOST_RISK.items() if risk <= most), UNRELIABLE)
    # Only a doubt that was measured against submeters can show that a split is better than the held-back days were.
    rises = check.learnt_from == SUBMETERS and None not in (check.doubt, seen.doubt) and risk <= MOST_RISK_TO_RISE
    best = _ORDER[min(_ORDER.index(check.verdict) + rises, 2)]
    if _ORDER.index(verdict) < _ORDER.index(best):
        return Judgement(verdict, cause)
    if best == GOOD:
        return Judgement(GOOD)
    if check.learnt_from == MARKS:
        return Judgement(best, Message("only_bursts_marked" if check.only_bursts else "learnt_from_marks"))
    return Judgement(best, Message("better_than_training" if rises else "as_in_training", verdict=check.verdict))


def _judge_pretrained(
    check: Check, seen: Diagnostics, presence: float, risk: float, cause: Message, remedy: Message
) -> Judgement:
    """By the check's limits on doubt. A format 1 model stores none, and is judged by its `risk`."""
    if presence < SURE_PRESENCE:
        return Judgement(UNRELIABLE, Message("barely_shows", remedy=remedy))
    doubt, clear = seen.doubt or 0, Judgement(ROUGH, Message("learnt_in_other_homes"))
    if check.rough_doubt is None:
        return Judgement(UNRELIABLE, cause) if risk > MOST_RISK_FROM_OTHER_HOMES else clear
    if doubt > check.rough_doubt:
        return Judgement(UNRELIABLE, Message("doubt", remedy=remedy))
    if not check.good_doubt:
        return clear
    return Judgement(GOOD) if doubt <= check.good_doubt else Judgement(ROUGH, Message("some_doubt", remedy=remedy))


def _limits(check: Check, seen: Diagnostics, thirds: list[Diagnostics], period_s: int) -> Iterator[Judgement]:
    """The best verdicts that these readings allow, whatever the risk."""
    hidden, remedy = seen.export_seconds / max(seen.seconds + seen.export_seconds, 1), _remedy(check, period_s)
    yield from _if_hidden(hidden, "hidden_by_export")
    if seen.seconds < _SHORTEST_FOR_GOOD_S:
        yield Judgement(ROUGH, Message("too_few_days"))
    if seen.seconds >= _SETTLED_S:
        if energy_ratio(check, seen) > _MOST_ENERGY_RATIO:
            yield Judgement(ROUGH, Message("surplus", ratio=energy_ratio(check, seen), remedy=remedy))
        if any(not third.on_energy or weigh_risk(check, third)[0] > MOST_RISK[ROUGH] for third in thirds):
            yield Judgement(ROUGH, Message("changed_part_way", remedy=remedy))


def _remedy(check: Check, period_s: int) -> Message:
    if check.learnt_from == OTHER_HOMES:
        return Message("mark_its_runs")
    if check.period_s and period_s >= 2 * check.period_s:
        return Message("give_faster_readings", period_s=period_s, learnt_s=check.period_s)
    return Message("train_again")
