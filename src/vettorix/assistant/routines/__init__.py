"""Schedules and tracks. They report only on change, and no model decides what is one."""
