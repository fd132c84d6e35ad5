"""The one typed form of a kernel. `read` makes it from text, and later stages work on values."""
