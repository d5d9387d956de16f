"""Finding the secrets in a text: by their own shape, or by the words around them."""
