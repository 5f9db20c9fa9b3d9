"""What goes wrong with an input, in words for the user."""


class BadInput(Exception):
    """A file or option that cannot be used. The message is one line per file and says what to do."""


class NoEvidence(BadInput):
    """A file with nothing to load: an error if the user named it, and skipped inside a folder or archive."""


def one_line(text: object) -> str:
    """File names and library messages can hold line breaks and terminal escapes."""
    return "".join(character if character.isprintable() else " " for character in str(text)).strip()
