"""One module per command, each with a click command named `command`.

`--help` imports them all, so they import the library inside their functions.
"""
