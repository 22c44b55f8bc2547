"""The bag-of-visual-words path learner (Ueno, Kajihara and Takubo, 2016)."""
