"""From fixes and cell records to stays, trips, places and transport modes."""
