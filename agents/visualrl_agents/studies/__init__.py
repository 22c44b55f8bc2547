"""Training runs, batches of them, comparisons and reports."""
