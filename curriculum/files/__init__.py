"""Opening, decoding, fetching and writing files."""
