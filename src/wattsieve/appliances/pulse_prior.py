"""How a kind of appliance shows in any home's mains, for a format 1 pretrained model to adapt from."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class PulsePrior:
    """The pulse that an appliance makes, and what its pulses must show for a home to count as having it.

    The pulse is a compressor's if `is_compressor`, or else a heater's. It lasts `shortest_s` or more, and within one
    home the logarithms of its watts and seconds vary by `watts_spread` and `seconds_spread`. The rest of a run reaches
    `programme_s` from it, and a programme that `may_run_cold` need have no pulse at all.

    A home that uses it has `pulses_a_day` or more. Their mean probability means absent below `absent_below`, and
    certain above `present_above`. A row gains `reward` in log odds where it fits the home's usual pulse, and loses
    `penalty` where it does not.
    """

    is_compressor: bool = False
    shortest_s: int
    watts_spread: float
    seconds_spread: float
    programme_s: int = 0
    may_run_cold: bool = False
    pulses_a_day: float
    absent_below: float
    present_above: float
    reward: float = 0.0
    penalty: float = 0.0
