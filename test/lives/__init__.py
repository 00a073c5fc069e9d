"""Random lives: seeded robots, worlds and events, with every answer judged against the truth."""
