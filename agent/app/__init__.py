"""Builds the parts, joins them, and runs them."""
