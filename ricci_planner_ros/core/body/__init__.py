"""Planning for a body whose heading matters: its spare clearance, the search, the flow."""
