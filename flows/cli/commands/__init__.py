"""One module per command; each offers a function `command`."""
