"""`wattsieve live`."""

import logging
import signal
import threading
from pathlib import Path
from typing import Annotated

import typer

from wattsieve.cli.options import ModelPath, read_password
from wattsieve.core.errors import import_extra

_PASSWORD_VARIABLE = "WATTSIEVE_MQTT_PASSWORD"


def live(
    broker: Annotated[str, typer.Option(metavar="HOST:PORT", help="The MQTT broker.")],
    topic: Annotated[str, typer.Option(help="Where the meter publishes the whole home's power.")],
    model: ModelPath = None,
    state: Annotated[Path | None, typer.Option(help="The folder for the energy totals. Default: per user.")] = None,
    name: Annotated[str | None, typer.Option(help="Names the device and its topics. Default: the topic.")] = None,
    watts_path: Annotated[
        list[str] | None,
        typer.Option(help="Where JSON holds the power, such as ENERGY.Power. Repeat it to add phases."),
    ] = None,
    time_path: Annotated[str, typer.Option(help="Where JSON holds the time. '' takes the time of arrival.")] = "time",
    unit: Annotated[str | None, typer.Option(help="The power's unit: W or kW. Default: W, if the values fit.")] = None,
    username: Annotated[str | None, typer.Option(envvar="WATTSIEVE_MQTT_USERNAME", help="The broker's user.")] = None,
    password_file: Annotated[
        Path | None, typer.Option(help=f"A file that holds the password. Default: ${_PASSWORD_VARIABLE}.")
    ] = None,
    tls: Annotated[bool, typer.Option("--tls", help="Encrypt, and verify the broker. Port 8883 implies it.")] = False,
    ca_file: Annotated[Path | None, typer.Option(help="Your own certificate authority. Implies --tls.")] = None,
    discovery_prefix: Annotated[str, typer.Option(help="Home Assistant's discovery prefix.")] = "homeassistant",
    unavailable_after: Annotated[
        float | None, typer.Option(min=1, help="Seconds without a reading. Default: five readings, or at least 60.")
    ] = None,
) -> None:
    """Split a meter's MQTT readings as they arrive, for Home Assistant."""
    import_extra("paho.mqtt.client", "live")
    from wattsieve.services.live.broker import Broker
    from wattsieve.services.live.payloads import PayloadFormat
    from wattsieve.services.live.sensors import Sensors, slug
    from wattsieve.services.live.service import serve
    from wattsieve.workflows.models import load

    logging.basicConfig(format="%(message)s", level=logging.INFO)
    server = Broker(broker, username, read_password(password_file, _PASSWORD_VARIABLE), tls, ca_file)
    payloads = PayloadFormat(tuple(watts_path or ["watts"]), time_path, unit)
    sensors = Sensors(name or topic, discovery_prefix)
    folder = state or import_extra("platformdirs", "live").user_state_path("wattsieve") / slug(sensors.name)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    serve(load(model), server, topic, folder, sensors, payloads, stop, unavailable_after)
