"""Training, evaluation, comparison and the two reproductions."""
