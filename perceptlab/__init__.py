"""A reproducible lab that goes from the perceptron to the multilayer perceptron."""
