"""The lab's records: sources, column names, cleaning, and what was known when."""
