"""The general kinds of `pystim analyze`, which belong to no paradigm."""
