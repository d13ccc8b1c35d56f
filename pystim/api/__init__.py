"""The verbs that Python programs and the command line share."""
