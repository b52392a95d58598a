"""Lab experiments without a time axis."""
