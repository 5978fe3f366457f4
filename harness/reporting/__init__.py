"""Tables from stored predictions. Nothing here imports torch."""
