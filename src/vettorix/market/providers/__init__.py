"""Where figures come from: one module for each web API, and the readers of the chain."""
