"""Collecting people's answers in a browser."""
