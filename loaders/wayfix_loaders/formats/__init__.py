"""A module per format. Each lists its formats in FORMATS, and imports heavy libraries only when it reads."""
