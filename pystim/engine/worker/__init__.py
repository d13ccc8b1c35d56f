"""The R worker. It runs in the engine's Python and imports nothing else of pystim."""
