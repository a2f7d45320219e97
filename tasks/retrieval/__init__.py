"""Finding the documents that answer a query."""
