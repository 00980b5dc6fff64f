"""One file for each kind: its options, its metrics and its measurement."""
