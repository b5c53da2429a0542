"""Moving, filing, deleting and unsubscribing."""
