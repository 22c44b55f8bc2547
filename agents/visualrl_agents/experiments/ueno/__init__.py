"""The experiments of Ueno, Kajihara and Takubo."""
