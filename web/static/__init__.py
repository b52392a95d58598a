"""Styles and scripts. The app serves all of each kind as one file, in the order of their names."""
