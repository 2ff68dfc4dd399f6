import pytest

from wattsieve.core.errors import InputError
from wattsieve.services.live.broker import Broker


def test_addresses():
    assert Broker("localhost").endpoint() == ("localhost", 1883)
    assert Broker("[::1]", tls=True).endpoint() == ("::1", 8883)
    assert Broker("localhost:8883").tls_context().check_hostname
    assert "secret" not in repr(Broker("localhost", "me", "secret"))


@pytest.mark.parametrize("address", ["", "me:secret@localhost", "mqtt://localhost", "localhost:secret", "a..b:1"])
def test_a_bad_address_is_refused_without_being_quoted(address):
    with pytest.raises(InputError, match="HOST:PORT") as error:
        Broker(address)
    assert "secret" not in str(error.value)
