"""Dynamic mode decomposition: classic, with delays, and embedded in a graph."""
