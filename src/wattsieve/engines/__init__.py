"""The methods that estimate appliances' watts, behind one interface."""
