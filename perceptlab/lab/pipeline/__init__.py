"""From params.yaml to DVC stages: checking, planning and staying up to date."""
