"""From a config's name or YAML file, and any overrides, to a checked recipe."""
