"""What every window is built from."""
