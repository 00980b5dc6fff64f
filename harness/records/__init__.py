"""The types that rooms hand to each other, and that are stored."""
