"""Making, thinning and restoring backups."""
