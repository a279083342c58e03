"""Following a contract's events: the stream, its cursor, and reading from one fork."""
