"""From a selection of cells to stored predictions."""
