"""`visualrl reproduce ueno`."""
