"""From a model's spec to an encoder. This is the only room that imports torch."""
