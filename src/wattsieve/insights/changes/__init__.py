"""What changed: lasting steps in use and price, month against month, and large habits."""
