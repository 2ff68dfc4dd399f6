"""What the engines read: named features of the mains around each row."""
