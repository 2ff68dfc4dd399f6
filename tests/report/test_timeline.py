import json

import numpy as np

from wattsieve.core.recording import Recording
from wattsieve.insights.usage.parts import find_parts
from wattsieve.report.timeline import pack_timeline


def test_readings_that_do_not_compress_are_averaged_until_they_fit():
    noise = np.random.default_rng(0).uniform(0, 90_000, 1_000_000).astype(np.float32)
    parts = find_parts(Recording(0, 6, {"mains": noise, "pump": noise}))
    packed = pack_timeline(parts, ["pump"], np.array([[0, 6_000_000]]))
    assert packed["period"] == 12
    assert len(json.dumps(packed)) < 4_100_000
