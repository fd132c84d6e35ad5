"""Assembly that a person wrote: read, rescheduled and written out again."""
