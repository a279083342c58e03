"""Routines, which are schedules and tracks. They report only on change, and use no model."""
