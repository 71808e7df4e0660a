"""The `perceptlab` command, a file per sub-command."""
