"""The bodies of the scripts in stages/: each finds its files, and calls the layers below."""
