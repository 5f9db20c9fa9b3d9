"""A module per command. Each imports what is slow inside its function, so that `wayfix --help` stays quick."""
