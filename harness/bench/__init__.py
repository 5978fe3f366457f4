"""`flipbench bench`: our speed against the plain way, on random weights and generated images."""
