"""From a config's name or YAML file, and any overrides, to a checked recipe."""

from gridq._support.moved import released_names

__getattr__ = released_names(__name__)
