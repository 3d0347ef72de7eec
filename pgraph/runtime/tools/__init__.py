"""The door to tools: guards, approvals, and the journal of what each call did."""
