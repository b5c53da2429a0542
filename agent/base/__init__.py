"""The clock, events, origins and worker threads, which every other layer may use."""
