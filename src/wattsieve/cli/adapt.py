"""`wattsieve adapt`."""

from pathlib import Path
from typing import Annotated

import typer

from wattsieve.cli.options import Coordinates, Files, NewNames, with_reading_options
from wattsieve.cli.printing import print_loads, print_notes, print_table, progress_bars
from wattsieve.core.outputs import refuse_overwriting
from wattsieve.readings.options import ReadOptions


@with_reading_options
def adapt(
    files: Files,
    output: Annotated[Path, typer.Option("--output", "-o", help="Where to write the model.")],
    reading: ReadOptions,
    names: NewNames = None,
    location: Coordinates = None,
) -> None:
    """Save the shipped model as adapted to one home's mains, for `live` or for short files."""
    from wattsieve.appliances.usage_words import in_owners_words
    from wattsieve.readings.containers.listing import files_read
    from wattsieve.readings.sources import read_recording
    from wattsieve.solar.net_meter import with_solar
    from wattsieve.workflows import models

    refuse_overwriting(output, files_read(files, reading))
    with progress_bars():
        home = with_solar(read_recording(files, reading), location)
        model = models.adapt(home, reading.appliances, names, location)
        model.save(output)
    print_notes([*home.notes, *model.notes])
    pulses, verdicts = models.usual_pulses(model), model.verdicts
    print_table(["appliance", "usual pulse", "verdict"], [[name, pulses[name], verdicts[name]] for name in pulses])
    print_loads((name, in_owners_words(one), one.rule) for name, one in model.engine.descriptions.items())
