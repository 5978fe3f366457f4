"""The one scorer, and stored predictions."""
