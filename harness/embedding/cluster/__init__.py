"""Embedding on a Ray cluster. Nothing here is imported unless `--ray` needs it."""
