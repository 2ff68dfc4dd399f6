"""The spans on which the verdicts' limits are chosen. None holds a row of any task's test span."""

import pandas as pd
from public_homes import data_folder

# A file, a period, the first day, the day on which training ends, and the day after the last.
SPANS = {
    "ukdale2-may": ("ukdale2_30s", "60s", "2013-05-21", "2013-06-04", "2013-06-18"),
    "ukdale2-aug": ("ukdale2_30s", "30s", "2013-08-05", "2013-09-20", "2013-10-03"),
    "refit2-mar": ("refit2_30s", "60s", "2014-03-01", "2014-03-29", "2014-04-19"),
    "refit2-aug": ("refit2_30s", "30s", "2014-07-28", "2014-08-11", "2014-09-10"),
    "refit2-oct": ("refit2_30s", "60s", "2014-10-01", "2014-10-29", "2014-12-01"),
    "refit2-dec": ("refit2_30s", "120s", "2014-12-01", "2014-12-15", "2015-01-01"),
    "refit2-fast": ("refit2_8s", "8s", "2014-04-19", "2014-04-23", "2014-04-26"),
    "ukdale1": ("ukdale1_6s", "6s", "2014-12-15", "2014-12-18", "2014-12-20"),
    "ukdale1-slow": ("ukdale1_6s", "30s", "2014-12-15", "2014-12-18", "2014-12-20"),
    "ukdale3": ("ukdale3_6s", "12s", "2013-04-01", "2013-04-05", "2013-04-09"),
    "ukdale4": ("ukdale4_6s", "12s", "2013-09-24", "2013-09-27", "2013-10-02"),
    "ampds": ("ampds_60s", "60s", "2013-11-21", "2013-11-24", "2013-11-26"),
    "emporia1": ("emporia1_60s", "60s", "2026-03-04", "2026-03-07", "2026-03-09"),
    "redd1": ("redd1_3s", "30s", "2011-04-18", "2011-04-25", "2011-04-30"),
    "redd2": ("redd2_3s", "12s", "2011-04-18", "2011-04-26", "2011-05-03"),
    "redd4": ("redd4_3s", "60s", "2011-04-19", "2011-04-30", "2011-05-10"),
    "rhced1": ("rhced1_300s", "300s", "2016-01-19", "2016-03-01", "2016-04-15"),
    "uci1": ("uci1_60s", "60s", "2006-12-16", "2007-01-04", "2007-01-19"),
}


def read_spans(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The days to train on, and the later days."""
    file, period, first, cut, end = SPANS[name]
    home = pd.read_parquet(data_folder() / "homes" / f"{file}.parquet").drop(columns="mains_reactive", errors="ignore")
    home = home[(home.index >= first) & (home.index < end)].resample(period).mean()
    return home[home.index < cut], home[home.index >= cut]
