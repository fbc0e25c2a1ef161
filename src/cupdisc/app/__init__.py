"""The review's server, and the page that it serves from `static/`."""
