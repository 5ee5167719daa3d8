"""Reports as terminal text, JSON Lines, CSV, HTML and ECS."""
