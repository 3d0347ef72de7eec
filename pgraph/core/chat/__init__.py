"""Chat messages, in the shapes that providers and frameworks give them."""
