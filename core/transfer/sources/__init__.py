"""What can be imported, one module or package for each format."""
