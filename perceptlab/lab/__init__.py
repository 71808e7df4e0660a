"""All that knows of a lab: its folders, params.yaml, git and DVC."""
