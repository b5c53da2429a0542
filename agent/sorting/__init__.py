"""Puts each mail under Reply, Pay, Read or Skip."""
