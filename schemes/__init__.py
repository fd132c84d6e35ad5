"""One subpackage for each scheme."""
