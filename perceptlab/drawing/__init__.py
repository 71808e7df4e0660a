"""What figure plugins draw with, and the stage that saves what they draw."""
