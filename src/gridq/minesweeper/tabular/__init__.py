"""The Q-tables: how they learn, how they play, and looking inside one."""
