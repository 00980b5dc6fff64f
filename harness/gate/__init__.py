"""Measurements, thresholds and baselines to verdicts."""
