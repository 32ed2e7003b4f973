"""`serve`: the web app. It listens on loopback, and does its work through `Warehouse`."""
