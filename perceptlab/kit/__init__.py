"""The plugin kit: finding, loading, listing and starting plugins. `root` is a lab's folder."""
