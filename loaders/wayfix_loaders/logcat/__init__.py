"""Android logs: what their lines say about cells and locations, and when."""
