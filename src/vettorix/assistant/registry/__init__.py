"""What a tool is, and the one place through which tools are chosen and called."""
