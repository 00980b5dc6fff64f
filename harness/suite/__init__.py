"""YAML to validated cases that know their line."""
