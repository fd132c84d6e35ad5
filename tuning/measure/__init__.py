"""Times kernels on this processor, and tells a real difference from noise."""
