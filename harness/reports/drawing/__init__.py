"""Charts as SVG. Only this package imports matplotlib, and only when a figure is not cached."""
