"""Mail accounts, syncing, the local copy, and sending."""
