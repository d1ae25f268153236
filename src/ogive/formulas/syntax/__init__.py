"""The formula language: text to a tree, and the tree to model terms. Nothing is ever executed."""
