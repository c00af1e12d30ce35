"""Models, their vocabularies and bridges, and the system that couples them."""
