"""The one way to a tool. Read `gateway`, `dispatch`, `call` and `outcome` in that order.

A dispatcher is `simulated` or `real`. A real one is `live`, for `run`, or `scored`, for the episodes of a batch.
"""
