import pytest
from fastapi.testclient import TestClient

from wattsieve.core.errors import InputError
from wattsieve.services.app.guards import SUPERVISOR, Access
from wattsieve.services.app.server import create_app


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
