"""From the prices of a source to the market of a run, and the past that components see."""
