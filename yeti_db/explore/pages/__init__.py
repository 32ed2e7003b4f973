"""The pages that `serve` and `report` share: the front end in `browser`, and the answers that it shows."""
