"""Orders each block and gives it registers. Every scheduler is scored by one cost model."""
