"""The inbox as the person works through it: what needs them, what can wait, and what is handled."""
