"""Tasks that score cosines: rated pairs, and nearest neighbours."""
