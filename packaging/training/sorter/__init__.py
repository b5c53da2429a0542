"""Teaches the sorting model. Only this needs PyTorch, and Sayso itself never imports it."""
