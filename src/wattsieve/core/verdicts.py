"""The words for how far an estimate can be trusted."""

GOOD, ROUGH, UNRELIABLE = "good", "rough", "unreliable"
