import pickle

import pandas as pd
import pytest

from wattsieve.core.errors import InputError
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording


def refusal(source, **options):
    with pytest.raises(InputError) as caught:
        read_recording(source, ReadOptions(**options))
    return caught.value


@pytest.mark.parametrize(
    ("text", "code", "options"),
    [
        ("time,mains\n01/02/2024 00:00,300\n01/02/2024 00:01,310", "ambiguous_date_order", ["date_order"]),
        ("time,power\n2024-01-01 00:00,0.312\n2024-01-01 00:01,0.425", "ambiguous_unit", ["unit"]),
        ("time,mains\n2024-01-01 00:00,300", "single_reading", ["period"]),
        ("time,mains\n00:00,300\n00:01,310", "times_without_dates", []),
        ("a,mains\n1,300\n2,310", "no_time_column", []),
    ],
)
def test_a_refusal_gives_its_code_and_the_options_that_answer_it(tmp_path, text, code, options):
    path = tmp_path / "home.csv"
    path.write_text(text)
    message = refusal(path).message
    assert (message.code, message.source, message.options) == (code, str(path), options)


def test_notes_keep_their_codes_through_a_data_frame():
    watts = pd.Series([300.0, 310.0, 320.0], pd.date_range("2024-01-01", periods=3, freq="min"))
    again = read_recording(read_recording(watts).to_frame())
    assert [note.code for note in again.notes] == ["zone_assumed_utc"]


def test_an_error_that_mentions_a_skipped_output_survives_the_trip_from_a_worker(tmp_path):
    (tmp_path / "home.csv").write_text("time,mains\n2024-01-01 00:00,300")
    (tmp_path / "marked.csv").write_text("appliance,start,end\n")
    message = pickle.loads(pickle.dumps(refusal(tmp_path))).message
    assert (message.fields["error"].code, message.fields["note"].code) == ("single_reading", "output_left_out")
