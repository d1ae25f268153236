"""Reports, each described once as a document."""
