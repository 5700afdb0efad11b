"""Playing the agents of a class, each in a process of its own."""
