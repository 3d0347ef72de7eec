# A graph with a loop, an error edge and a postcondition.
name: payment
description: Collect an invoice by card, and hand it to a person if that fails.
nodes:
  - {id: Start, type: STATE}
  - {id: read_invoice, description: Get the amount that is still due.}
  - {id: charge_card, description: Charge the card for what is due., action: "charge_card(invoice_id, amount=due)"}
  - {id: check_payment, description: See whether the payment has settled.}
  - {id: send_receipt, description: Mail the receipt., postcondition: receipt_sent}
  - {id: escalate, description: Hand the invoice to a person.}
  - {id: End, type: STATE}
edges:
  - {source: Start, target: read_invoice}
  - {source: read_invoice, target: End, when: due <= 0, guidance: Nothing is owed.}
  - {source: read_invoice, target: charge_card, when: due > 0}
  - {source: charge_card, target: check_payment}
  - {source: charge_card, target: escalate, on_error: true}
  - source: check_payment
    target: check_payment
    when: payment == "pending"
    pitfalls: Do not charge again while a payment is pending.
  - {source: check_payment, target: send_receipt, when: payment == "settled"}
  - {source: check_payment, target: escalate, when: ALWAYS}
  - {source: send_receipt, target: End}
  - {source: escalate, target: End}
