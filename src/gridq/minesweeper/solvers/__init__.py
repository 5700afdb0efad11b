"""The yardsticks, which count mine layouts and learn nothing."""
