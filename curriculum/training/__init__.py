"""From a corpus and an order to vectors."""
