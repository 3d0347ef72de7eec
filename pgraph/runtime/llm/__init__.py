"""The door to models: replay, retries and the budget."""
