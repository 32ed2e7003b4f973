"""From the loaded inputs to source networks."""
