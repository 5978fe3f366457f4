"""What must hold for every entry of the registry, checked on generated images."""
