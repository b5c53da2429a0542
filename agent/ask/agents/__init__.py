"""Other agents, as clients of Sayso."""
