"""Teaches the default model its adapters. For developers: the app never imports this."""
