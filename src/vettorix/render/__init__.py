"""Results, drawn for people."""
