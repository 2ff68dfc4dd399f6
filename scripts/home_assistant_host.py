"""A real Home Assistant Core for the tests, confined to loopback. `make test-home-assistant` installs it.

Usage: home_assistant_host.py FOLDER PORT

It prints a line of JSON with two tokens when it is ready. Each line that it then reads is a JSON list of states to
record, each as [entity, state, attributes, Unix time], and is answered once they are stored. It stops at the last.
"""

import asyncio
import ipaddress
import json
import logging
import sys
from unittest import mock

LOOPBACK = "127.0.0.1"
INTEGRATIONS = ("homeassistant", "websocket_api", "recorder", "history", "sensor", "energy")


def confine(event, arguments):
    """An audit hook that stops any socket or look-up that is not for loopback."""
    if event in ("socket.bind", "socket.connect", "socket.sendto", "socket.sendmsg"):
        host = arguments[1][0] if isinstance(arguments[1], tuple) else None
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host = arguments[0]
    else:
        return
    try:
        is_allowed = host is None or ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_allowed = False
    if not is_allowed:
        raise PermissionError(f"{host} is not loopback")


async def started(folder, port):
    from homeassistant import bootstrap, config_entries, core, core_config, loader, setup
    from homeassistant.helpers.recorder import async_initialize_recorder

    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    settings = {"http": {"server_host": LOOPBACK, "server_port": port}, "recorder": {"auto_purge": False}}
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, settings)
    await bootstrap.async_load_base_functionality(hass)
    await core_config.async_process_ha_core_config(hass, {"time_zone": "Europe/London"})
    async_initialize_recorder(hass)
    for name in INTEGRATIONS:
        if not await setup.async_setup_component(hass, name, settings):
            raise RuntimeError(f"{name} did not start")
    await hass.async_start()
    return hass


async def token_for(hass, group):
    user = await hass.auth.async_create_system_user(group, group_ids=[f"system-{group}"])
    return hass.auth.async_create_access_token(await hass.auth.async_create_refresh_token(user))


async def main(folder, port):
    hass = await started(folder, port)
    from homeassistant.helpers.recorder import get_instance

    print(json.dumps({group: await token_for(hass, group) for group in ("admin", "users")}), flush=True)
    while line := await asyncio.to_thread(sys.stdin.readline):
        for entity, state, attributes, time_s in json.loads(line):
            hass.states.async_set(entity, state, attributes, timestamp=time_s)
        await hass.async_block_till_done()
        await get_instance(hass).async_block_till_done()
        print("stored", flush=True)
    await hass.async_stop()


if __name__ == "__main__":
    sys.addaudithook(confine)
    logging.basicConfig(level=logging.WARNING)
    # Home Assistant would learn its own address by aiming a socket at a public one.
    with mock.patch("homeassistant.components.network.util.async_get_source_ip", return_value=LOOPBACK):
        asyncio.run(main(sys.argv[1], int(sys.argv[2])))
