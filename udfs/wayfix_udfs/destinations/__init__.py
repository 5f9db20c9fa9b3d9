"""Where a trip is going, and where a device goes next, from what was known at the time."""
