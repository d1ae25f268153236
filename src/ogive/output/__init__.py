"""From tables to sentences, figures, reports and saved models. Nothing here computes a statistic."""
