"""Planning for a body whose heading matters: its room at each heading, the search, the flow."""
