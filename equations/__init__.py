"""Text to a bounded tree, and a tree to values or back to text."""
