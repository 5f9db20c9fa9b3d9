"""A module per section, with TITLE, ORDER and `content(reader)`: the template's values, or None to leave it out."""
