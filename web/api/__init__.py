"""The HTTP interface for programs: its `routes`, and the `shapes` of their answers."""
