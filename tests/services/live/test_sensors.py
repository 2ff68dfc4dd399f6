import json
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from wattsieve.core.errors import InputError
from wattsieve.services.live.sensors import Sensors, check_topic, slug


@given(st.text(), st.text())
@example("a/#", "a/+")
@example("冷蔵庫", "洗濯機")
@example("..", "Fridge")
def test_any_name_makes_a_safe_and_distinct_id(one, another):
    assert re.fullmatch(r"[a-z0-9_-]{1,64}", slug(one))
    assert (slug(one) == slug(another)) == (one == another)


@pytest.mark.parametrize("topic", ["", "tele/+/SENSOR", "meter/#", "a\0b"])
def test_a_topic_is_one_meter(topic):
    with pytest.raises(InputError, match="--topic"):
        check_topic(topic, "--topic")


def test_an_earlier_models_appliance_keeps_only_its_energy_sensor():
    published = {item.topic: item.payload for item in Sensors("home").discovery({"other": {}}, retired=["kettle"])}
    assert published["homeassistant/sensor/wattsieve-home-kettle-power/config"] == ""
    assert json.loads(published["homeassistant/sensor/wattsieve-home-kettle-energy/config"])["name"] == "Kettle energy"


def test_unknown_power_is_not_published_as_zero():
    publications = Sensors("home").power({"kettle": float("nan"), "other": 0.0})
    assert [publication.payload for publication in publications] == ["None", "0.0"]
