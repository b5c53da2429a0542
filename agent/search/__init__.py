"""Finds passages in mail and files, and answers from them."""
