import logging
import threading
import traceback

import pytest
from websockets.sync.server import serve

from wattsieve.core.errors import InputError
from wattsieve.services.home_assistant.client import Server, connect


def refusal(server, command="get_config"):
    with pytest.raises(InputError) as caught, connect(server) as client:
        client.call(command)
    assert server.token not in "".join(traceback.format_exception(caught.value)) + repr(server)
    return caught.value.message.code


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("home.example", "http://home.example:8123"),
        (" HTTP://Home.example:8123/lovelace/0?edit=1#x\n", "http://home.example:8123"),
        ("https://home.example/", "https://home.example"),
        ("home.example:80", "http://home.example:80"),
        ("[::1]", "http://[::1]:8123"),
    ],
)
def test_addresses_as_people_paste_them(typed, address):
    assert Server.typed(typed, " Bearer abc.def\n") == Server(address, "abc.def")


@pytest.mark.parametrize("typed", ["", "ftp://a", "http://me:secret@a", "a:secret", "a b", "eyJsecret.a.b", "http://["])
def test_a_wrong_address_is_refused_and_not_quoted(typed):
    with pytest.raises(InputError, match="not the address") as caught:
        Server.typed(typed, "token")
    assert "secret" not in str(caught.value)


def test_errors_and_debug_logs_lack_the_token(stand_in, caplog):
    caplog.set_level(logging.DEBUG)
    assert refusal(Server(stand_in.address, "mis" + "typed")) == "home_assistant_token_refused"
    assert refusal(stand_in.server, "nonsense") == "home_assistant_refused"
    assert refusal(Server(stand_in.address + "/else", stand_in.token)) == "not_home_assistant"
    stand_in.stop()
    assert refusal(stand_in.server) == "home_assistant_unreachable"
    assert {record.name for record in caplog.records} == {"websockets.server"}


def test_the_token_follows_no_redirect_and_no_proxy(stand_in, supervisor, monkeypatch):
    def onward(link, request):
        response = link.respond(307, "")
        response.headers["Location"] = f"ws://127.0.0.1:{stand_in.port}/api/websocket"
        return response

    with serve(lambda link: None, "127.0.0.1", 0, process_request=onward) as redirecting:
        threading.Thread(target=redirecting.serve_forever).start()
        address = f"http://127.0.0.1:{redirecting.socket.getsockname()[1]}"
        assert refusal(Server(address, stand_in.token)) == "not_home_assistant"
    assert stand_in.calls == []
    for name in ("http_proxy", "https_proxy", "ws_proxy"):
        monkeypatch.setenv(name, supervisor.address)
    monkeypatch.setenv("no_proxy", "")
    assert stand_in.call("get_config")["time_zone"]


def test_the_token_is_not_given_to_another_kind_of_server():
    heard = []

    def greet(link):
        link.send('{"type": "hello"}')
        heard.extend(link)

    with serve(greet, "127.0.0.1", 0) as other:
        threading.Thread(target=other.serve_forever).start()
        assert (
            refusal(Server(f"http://127.0.0.1:{other.socket.getsockname()[1]}", "sec" + "ret")) == "not_home_assistant"
        )
    assert heard == []
