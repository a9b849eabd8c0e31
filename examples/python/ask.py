"""Asks a person, and waits. Stop it and start it again: the key keeps it to one question."""

from handraise import Handraise

result = Handraise().ask("Which database?", options=["Postgres", "SQLite"], key="database")
print(f"Using {result.value}." if result else f"The question was {result.status}.")
