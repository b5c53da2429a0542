"""Bank statements, from bytes to lines."""
