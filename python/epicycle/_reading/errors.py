class ReadError(ValueError):
    """A file cannot be read as light curves, or could be read in more than one way."""
