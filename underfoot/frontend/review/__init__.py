"""Where evidence is looked at and judged: the viewers, the review queue, uploads and field checks."""
