"""Round files as people save them. docs/file-formats.md lists the forms and the limits."""
