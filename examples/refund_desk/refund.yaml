id: refund
description: You work at a shop's refund desk. Damaged and lost orders are refunded in full.
root: look_up
nodes:
  look_up:
    description: Find the order, and how much of it can be refunded.
    action: look_up_order(order_id)
    edges:
      - {condition: 'state in ["damaged", "lost"] and 0 < refundable <= cash_in_till', to: hold}
      - {condition: ALWAYS, to: declined}
  hold:
    description: Stop the order from being sent again.
    action: hold_order(ticket, order_id)
    edges: [{to: pay}]
  pay:
    description: Pay back all that can be refunded.
    action: refund(ticket, order_id, amount=refundable)
    edges: [{to: receipt}]
  receipt:
    description: Write the receipt.
    action: write_receipt(path=receipt, order_id=order_id, amount=refundable)
    edges: [{to: notify}]
  notify:
    description: Tell the customer. This cannot be undone, so it comes last.
    action: notify_customer(order_id)
    edges: [{to: refunded}]
  refunded:
    terminal: true
  declined:
    terminal: true
