id: refund
description: You work at a shop's refund desk. Damaged and lost orders are refunded in full.
root: look_up
nodes:
  look_up:
    action: look_up_order(order_id)
    edges:
      - {condition: 'state in ["damaged", "lost"] and 0 < refundable <= cash_in_till', to: hold}
      - {condition: ALWAYS, to: declined}
  hold:
    action: hold_order(ticket, order_id)
    edges: [{to: pay}]
  pay:
    action: refund(ticket, order_id, amount=refundable)
    edges: [{to: receipt}]
  receipt:
    action: write_receipt(path=receipt, order_id=order_id, amount=refundable)
    edges: [{to: notify}]
  notify:
    action: notify_customer(order_id)
    edges: [{to: refunded}]
  refunded:
    terminal: true
  declined:
    terminal: true
