"""The plant's folder: its lock, records, issued forecasts and alerts."""
