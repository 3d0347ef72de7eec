id: goodwill
description: You work at a shop's refund desk. A customer who keeps an order may get a part of its price back.
root: hold
nodes:
  hold:
    action: hold_order(ticket, order_id)
    edges: [{to: pay}]
  pay:
    ask: {amount: "How much was the customer promised?"}
    action: refund(ticket, order_id, amount)
    edges: [{to: refunded}]
  refunded:
    terminal: true
