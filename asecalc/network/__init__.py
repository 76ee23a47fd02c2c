"""A learned descriptor: an equivariant message-passing network on NumPy and Numba."""
