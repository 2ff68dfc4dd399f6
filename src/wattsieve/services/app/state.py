"""Everything that a person has said about one home. A change makes a new `State`, so each can be undone."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from wattsieve.workflows.marks import Mark
from wattsieve.workflows.namings import Naming


@dataclass(frozen=True)
class State:
    """A home's inputs. `readings`, `tariffs`, `weather` and `plan` are files that `Home.keep` stored.

    The first tariff is the one in use. `options` are the command line's, such as `zone`. A source raises `retrainings`
    to have the model learnt again from what it has added since, and so does a person who wants plugs learnt from.
    """

    name: str
    readings: tuple[str, ...] = ()
    options: Mapping[str, str] = field(default_factory=dict)
    weather: str | None = None
    plan: str | None = None
    tariffs: tuple[str, ...] = ()
    names: tuple[Naming, ...] = ()
    marks: tuple[Mark, ...] = ()
    retrainings: int = 0
    is_demo: bool = False

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict`, after JSON has made lists of the tuples."""
        fields: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in stored.items()
        }
        fields["names"] = tuple(
            Naming(*one[:4])._replace(runs=tuple(Mark(*run) for run in one[4])) for one in stored["names"]
        )
        fields["marks"] = tuple(Mark(*one) for one in stored["marks"])
        return cls(**fields)

    @property
    def files(self) -> set[str]:
        """Every stored file that it uses."""
        return {*self.readings, *self.tariffs, *filter(None, (self.weather, self.plan))}

    def without(self, kept: str) -> Self:
        """The state less a stored file, whatever it was used as."""
        return replace(
            self,
            readings=tuple(one for one in self.readings if one != kept),
            tariffs=tuple(one for one in self.tariffs if one != kept),
            weather=None if self.weather == kept else self.weather,
            plan=None if self.plan == kept else self.plan,
        )
