"""Text files, sheets and JSON Lines, whose cells have no type until one set of rules gives them one."""
