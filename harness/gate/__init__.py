"""The regression gate: stored files against each other, and fresh training against them."""
