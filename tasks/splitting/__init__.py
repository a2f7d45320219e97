"""Makes train, dev, test and folds, so that nothing that is scored has been learned."""
