"""What a run measured, and what that says about a change."""
