"""The commands of `science-env`: each module is one, named after it, and defines `command`."""
