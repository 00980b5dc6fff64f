"""Runs cases and builds the run record, without pytest."""
