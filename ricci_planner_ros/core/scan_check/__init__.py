"""Check a scan against the map and the remembered walls, and learn what it has earned."""
