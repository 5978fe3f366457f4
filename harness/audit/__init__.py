"""What is in a dataset, and what could give its labels away."""
