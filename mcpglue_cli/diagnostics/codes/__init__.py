"""The codes, one module for each part of the product."""
