"""Stage 3: what a step costs, and which steps the rules of direction forbid."""
