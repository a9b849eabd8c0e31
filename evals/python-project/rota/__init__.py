"""Plans volunteers' shifts."""
