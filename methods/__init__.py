"""One module per detector, plus the building blocks that they share."""
