"""Models without their data: saved to a file, or typed in from a paper."""
