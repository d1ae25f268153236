"""Results in words: the summary, the notes and the sentences of a report."""
