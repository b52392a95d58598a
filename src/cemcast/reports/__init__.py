"""HTML pages, plots and sheets."""
