"""Starts a new core's model and target: from another core, from LLVM, or from this machine."""
