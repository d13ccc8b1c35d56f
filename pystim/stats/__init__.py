"""Typed faces of the R statistics, and the methods taken from pingouin and scikit-bio."""
