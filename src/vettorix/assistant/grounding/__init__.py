"""Holding a model's words to what tools returned."""
