"""Recurring loads that a pretrained engine does not name: found, described and followed from the mains alone."""
