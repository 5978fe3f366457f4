"""The flipbench engine: datasets, protocols, backbones, training, scoring and reporting."""
