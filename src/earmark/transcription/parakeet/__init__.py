"""NVIDIA's Parakeet: its graphs, the search for its tokens, and the recogniser that runs both."""
