"""The engines behind one interface, the model that wraps one, and its file."""
