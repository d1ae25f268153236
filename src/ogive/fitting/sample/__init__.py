"""The analysis sample: which cases a model is fitted to, with their outcome and design."""
