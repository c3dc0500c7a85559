"""Models that outlive their process: a JSON file without rows, or a pickle with them."""
