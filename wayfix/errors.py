class WayfixError(Exception):
    """A failure that the user can mend. The command prints its message as one line."""
