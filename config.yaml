# The add-on for Home Assistant OS. It is at the top because the Supervisor builds from this file's folder.
name: wattsieve
slug: wattsieve
version: "0.2.0"
description: What each appliance used, from the meter that you already have
arch: [aarch64, amd64]
homeassistant_api: true
ingress: true
ingress_port: 8765
ingress_stream: true
panel_icon: mdi:home-lightning-bolt
environment:
  WATTSIEVE_SUPERVISOR: http://supervisor
backup_exclude: ["*/numba-cache"]
