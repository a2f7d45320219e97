"""What any long computation needs: errors, settings, seeds, progress, workers and the cache."""
