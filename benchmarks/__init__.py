"""Speed and accuracy, measured side by side with peers. Run with `make bench`."""
