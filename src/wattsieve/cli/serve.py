"""`wattsieve serve`."""

from pathlib import Path
from typing import Annotated

import typer

from wattsieve.cli.options import read_password
from wattsieve.core.errors import import_extra

_PASSWORD_VARIABLE = "WATTSIEVE_PASSWORD"


def serve(
    port: Annotated[int, typer.Option(min=0, max=65_535, help="The port. 0 takes any free one.")] = 8765,
    data: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Where homes are kept. Default: per user.")
    ] = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback needs a password.")
    ] = "127.0.0.1",
    password_file: Annotated[
        Path | None, typer.Option(help=f"A file that holds the password. Default: ${_PASSWORD_VARIABLE}.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Another name that the app is reached by. May be repeated.")
    ] = None,
    ingress: Annotated[
        bool, typer.Option("--ingress", help="Run as a Home Assistant add-on: serve the Supervisor alone.")
    ] = False,
    browser: Annotated[bool, typer.Option(help="Open the app in a browser, if started from a terminal.")] = True,
) -> None:
    """Open the app: add files, enter tariffs and teach appliances in a browser."""
    for module in ("fastapi", "filelock", "python_multipart", "uvicorn"):
        import_extra(module, "app")
    import sys
    import threading
    import webbrowser

    from wattsieve.services.app import server
    from wattsieve.services.app.guards import SUPERVISOR, Access, is_loopback

    password = read_password(password_file, _PASSWORD_VARIABLE)
    access = Access(host, password, SUPERVISOR if ingress else None, tuple(allow_host or ()))
    folder = data or import_extra("platformdirs", "app").user_data_path("wattsieve", appauthor=False)

    def announce(port: int) -> None:
        name = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        print(f"Open http://{name}:{port}/ in a browser. Homes are kept in {folder}. Ctrl-C stops the app.", flush=True)
        if browser and is_loopback(host) and sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=(f"http://{name}:{port}/",), daemon=True).start()

    server.serve(folder, port, access, announce)
