"""What blocks the way just now. None of it is saved."""
