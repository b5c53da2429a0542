"""Reads a bill out of a file or a mail."""
