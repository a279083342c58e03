"""Solidity's values as Python's: addresses, calls, events and reverts."""
