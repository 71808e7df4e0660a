"""One HTML page that leads with its answer, and needs no network."""
