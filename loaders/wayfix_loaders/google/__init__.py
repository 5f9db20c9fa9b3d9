"""What the readers of Google's exports share."""
