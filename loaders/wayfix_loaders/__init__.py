"""Files to rows: a module per format, one bulk writer, and the table definitions."""
