"""Move a tuned constant, to see whether its value is still the one to keep."""

from unittest import mock


def scaled(value, factor):
    """A count stays whole. Several values move together."""
    if isinstance(value, tuple):
        return tuple(scaled(one, factor) for one in value)
    return round(value * factor) if isinstance(value, int) else value * factor


def scaled_constants(constants, factor):
    """For some modules' constants by name, a label and a patch that multiplies each by `factor`."""
    return {
        f"{module.__name__.rpartition('.')[2]}.{name} × {factor}": mock.patch.object(
            module, name, scaled(getattr(module, name), factor)
        )
        for module, names in constants.items()
        for name in names
    }
