"""Starts the tray process, builds the windows and joins them."""
