"""What several families of kernels use. Nothing here imports a family."""
