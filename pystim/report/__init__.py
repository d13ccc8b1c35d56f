"""A result, and the folder that it is saved as."""
