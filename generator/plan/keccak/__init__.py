"""What the portable C needs of Keccak."""
