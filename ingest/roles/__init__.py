"""The role of every row and column of an expression table. `decide.assign_roles` is the one way in."""
