"""Reading a chain over JSON-RPC, through endpoints that throttle, lag and fail."""
