"""The baseline: each method run the plain way. Nothing but the benchmark imports it."""
