"""Your own plugins, a file each. `perceptlab plugins new KIND NAME` writes a first one."""
