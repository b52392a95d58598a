"""The Python calls: tables in, tables out, and no server."""
