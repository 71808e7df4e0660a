"""Your own data: from files as people save them to a data set."""
