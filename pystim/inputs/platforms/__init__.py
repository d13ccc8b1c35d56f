"""Exports of the programs that collect people's data. Each module turns one into a table of answers."""
