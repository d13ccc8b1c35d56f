def analyze(): pass
