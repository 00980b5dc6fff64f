"""Hashing, downloads, atomic writes, the cache's store, and what this machine is."""
