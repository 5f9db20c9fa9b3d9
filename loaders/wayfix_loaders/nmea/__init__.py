"""NMEA 0183, from bytes to sentences to epochs, a block at a time."""
