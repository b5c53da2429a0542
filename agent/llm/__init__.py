"""The models, and how they are taught."""
