def read_trials(): pass
