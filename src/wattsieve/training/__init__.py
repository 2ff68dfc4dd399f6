"""Where training data comes from: remixing, marked intervals and discovery."""
