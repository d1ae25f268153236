"""The verdicts of `check`. A `problem` needs both strong evidence and a size that matters."""
