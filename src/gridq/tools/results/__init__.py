"""Results as tables, curves and words."""
