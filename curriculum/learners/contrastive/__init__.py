"""`learner=contrastive`: vectors for finding texts, learned from the texts alone."""
