"""Numbers, dates and times as people and programs write them, a column at a time."""
