"""Finding, installing and talking to R."""
