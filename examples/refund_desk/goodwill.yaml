id: goodwill
description: You work at a shop's refund desk. A customer who keeps an order may get a part of its price back.
root: hold
nodes:
  hold:
    description: Stop the order from being sent again.
    action: hold_order(ticket, order_id)
    edges: [{to: pay}]
  pay:
    description: Pay what the customer was promised.
    ask: {amount: {question: "How much was the customer promised?", type: number}}
    action: refund(ticket, order_id, amount)
    edges: [{to: refunded}]
  refunded:
    terminal: true
