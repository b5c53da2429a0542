"""Answering mail."""
