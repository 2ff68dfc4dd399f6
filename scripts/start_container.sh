#!/bin/sh
# Starts the app in its container. As an add-on it serves the Supervisor alone; otherwise it needs WATTSIEVE_PASSWORD.
# Further arguments go to `wattsieve serve`, and override these.
exec wattsieve serve --host 0.0.0.0 --port 8765 --data /data/store --no-browser ${SUPERVISOR_TOKEN:+--ingress} "$@"
