"""A model in a JSON file, without its rows. docs/saving.md describes the format."""
