"""What everything else stands on: files written whole, archives, workers and text tables."""
