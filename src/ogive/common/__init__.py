"""What every layer shares: the result table, notes and messages, numbers as text, limits and progress."""
