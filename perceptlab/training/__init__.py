"""Training: what every model shares, from the epoch loop to the saved file."""
