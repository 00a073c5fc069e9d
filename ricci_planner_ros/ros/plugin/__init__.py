"""The Python half of the Nav2 plugin. The C++ half is in plugin/, at the top of the repository."""
