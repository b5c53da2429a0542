"""Finds bills and keeps their ledger."""
