"""The `yeti-db` command. Each subcommand parses, makes one call to `Warehouse`, and formats the result."""
