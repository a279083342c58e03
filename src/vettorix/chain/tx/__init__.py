"""Signing transactions, and sending each at most once."""
