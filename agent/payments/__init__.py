"""Bills, banks and paying."""
