"""Learn from a localised robot as it drives, and take back what a wrong pose taught."""
