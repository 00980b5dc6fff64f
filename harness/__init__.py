"""clipcheck: pytest for image-text embedding models."""
