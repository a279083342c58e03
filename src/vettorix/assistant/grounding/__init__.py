"""Checking the figures and links in a model's words against what tools returned."""
