"""Testing a procedure that is run strictly: given cases, drawn scenarios, and what they show."""
