"""What the taggers and the parser share."""
