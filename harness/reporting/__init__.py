"""Tables and figures from stored predictions. Nothing here imports torch."""
