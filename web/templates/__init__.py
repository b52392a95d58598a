"""The pages of the app. They may include the templates of `cemcast.reports` by name."""
