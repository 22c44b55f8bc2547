"""`visualrl reproduce shibata`."""
