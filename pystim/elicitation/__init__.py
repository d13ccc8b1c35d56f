"""Study files, the runner, the run store and the backends."""
