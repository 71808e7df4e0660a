"""A small plugin of each kind. `perceptlab plugins new` copies them, and the manual shows them."""
