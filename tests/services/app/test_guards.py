import os
import re
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urljoin, urlsplit

import pytest
from fastapi.testclient import TestClient

from wattsieve.core.errors import InputError
from wattsieve.services.app import guards
from wattsieve.services.app.guards import COOKIE, MOST_UPLOAD_BYTES, SUPERVISOR, Access
from wattsieve.services.app.server import create_app
from wattsieve.services.app.web import TABS


def client(folder, access, **options):
    """Calls the app inside this process: no socket is opened."""
    return TestClient(create_app(folder, access), **{"base_url": "http://localhost:8765"} | options)


def test_only_its_own_host_is_served(tmp_path):
    with client(tmp_path, Access()) as app:
        for host in ("localhost:8765", "127.0.0.1:9", "[::1]:8765"):
            assert app.get("/", headers={"host": host}).status_code == 200
        for host in ("other.example", "localhost.other.example", "192.0.2.1", "[", ""):
            assert app.get("/", headers={"host": host}).status_code == 403


def test_another_address_needs_a_password(tmp_path):
    with pytest.raises(InputError, match="needs a password"):
        Access("0.0.0.0")
    with client(tmp_path, Access("0.0.0.0", "long enough")) as app:
        assert app.get("/").url.path == "/sign-in"
        assert app.post("/sign-in", data={"password": "wrong"}).status_code == 403
        assert app.post("/sign-in", data={"password": "long enough"}).url.path == "/"


@pytest.mark.parametrize(("address", "status"), [(SUPERVISOR, 200), ("127.0.0.1", 403)])
def test_ingress_serves_the_supervisor_alone(tmp_path, address, status):
    with client(tmp_path, Access("0.0.0.0", ingress_from=SUPERVISOR), client=(address, 1)) as app:
        assert app.get("/", headers={"host": "home.example", "x-forwarded-for": SUPERVISOR}).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://other.example"},
        {"origin": "http://localhost:9999"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_another_site_cannot_make_a_change(tmp_path, headers):
    with client(tmp_path, Access()) as app:
        assert app.post("/demo", headers=headers).status_code == 403
        assert app.app.state.service.store.homes == []
        assert app.get("/", headers={"origin": "http://localhost:8765"}).status_code == 200


def test_nothing_but_the_sign_in_page_is_served_without_the_password(tmp_path):
    with client(tmp_path, Access("0.0.0.0", "long enough", names=("meter.example",)), follow_redirects=False) as app:
        home = app.app.state.service.store.add("Secret cottage")
        app.cookies[COOKIE] = "guess"
        for method, path in (("GET", "/"), ("POST", "/demo"), ("POST", f"/homes/{home.id}/delete")):
            assert app.request(method, path).headers["location"].endswith("/sign-in")
        assert home.exists
        assert "static/" not in app.get("/sign-in").text
        for host, status in (("meter.example", 200), ("192.0.2.1:8765", 200), ("other.example", 403)):
            assert app.get("/sign-in", headers={"host": host}).status_code == status


def test_the_command_refuses_to_listen_abroad_with_no_password(tmp_path, run):
    environment = {key: value for key, value in os.environ.items() if key != "WATTSIEVE_PASSWORD"}
    result = run("serve", "--host", "0.0.0.0", "--data", tmp_path / "store", status=2, env=environment)
    assert "needs a password" in result.stderr
    assert not (tmp_path / "store").exists()


def test_a_large_upload_is_refused_before_it_is_sent(tmp_path, serving):
    with serving(tmp_path) as (_, url), closing(HTTPConnection(urlsplit(url).netloc, timeout=30)) as connection:
        stated = {"Content-Type": "multipart/form-data; boundary=x", "Content-Length": MOST_UPLOAD_BYTES + 1}
        connection.request("POST", "/homes", headers=stated)
        response = connection.getresponse()
        assert (response.status, b"1,000 MB" in response.read()) == (413, True)


def test_an_upload_that_states_no_length_is_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(guards, "MOST_UPLOAD_BYTES", 1000)
    chunks = iter([b'--x\r\nContent-Disposition: form-data; name="files"; filename="a.csv"\r\n\r\n', b"1" * 2000])
    with client(tmp_path, Access()) as app:
        response = app.post("/homes", content=chunks, headers={"content-type": "multipart/form-data; boundary=x"})
        assert response.status_code == 413
        assert app.app.state.service.store.homes == []


def test_every_link_and_redirect_stays_under_the_prefix_of_ingress(tmp_path):
    top = "https://home.example/api/hassio_ingress/token/"
    headers = {"origin": "https://home.example", "x-ingress-path": "/api/hassio_ingress/token"}
    access = Access("0.0.0.0", ingress_from=SUPERVISOR)
    with client(tmp_path, access, client=(SUPERVISOR, 1), headers=headers, follow_redirects=False) as app:
        location = app.post("/homes", files={"files": ("a.csv", "nothing")}).headers["location"]
        report = urljoin(f"{top}homes", location)
        assert report.startswith(f"{top}homes/")
        for page in (top, *(urljoin(report, tab) for tab in TABS)):
            text = app.get("/" + page.removeprefix(top)).text
            links = re.findall(r'(?:href|src|action|data-status)="(?!data:)([^"]*)"', text)
            assert links
            assert all(urljoin(page, link).startswith(top) for link in links)
