"""From columns of data to the design matrix: cases, variables, the encoder and matrix products."""
