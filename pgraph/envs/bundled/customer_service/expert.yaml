# A language model wrote this graph from the policies in industries.yaml.
name: customer-service
description: Handle a customer's request in one of five industries.
parameters:
  credit_notice: {value: 24, means: the fewest hours before a flight at which a saver fare still earns travel credit}
  change_notice: {value: 12, means: the fewest hours before a flight at which it can be changed here}
  reversal_limit: {value: 500, means: the largest charge that may be reversed here}
  good_credit: {value: 700, means: the lowest credit score that earns a higher limit}
  return_window: {value: 30, means: the days within which an item may be returned}
  replacement_limit: {value: 300, means: the highest price of a broken item that may be replaced or refunded here}
  bill_credit_limit: {value: 60, means: the largest overcharge that may be credited here}
  claim_limit: {value: 2000, means: the most damage that is paid with no assessor}
  too_many_claims: {value: 3, means: the number of claims from which a person must decide on a renewal}
nodes:
  - {id: Start, type: STATE}

  - {id: airline, type: STATE, description: Find out what the passenger wants.}
  - {id: cancel_flight, action: look_up_booking}
  - {id: change_flight, action: look_up_booking}
  - {id: lost_bag, action: look_up_booking}
  - {id: check_seats, description: See how many seats the next flight has.}
  - {id: refund_ticket, description: Pay the ticket's price back.}
  - {id: issue_travel_credit, description: Give credit for a later trip.}
  - {id: rebook_flight, description: Move the booking to the next flight.}
  - {id: join_waiting_list, description: Put the customer on the next flight's waiting list.}
  - {id: deliver_bag, description: Send a bag to the customer.}

  - {id: bank, type: STATE, description: Find out what the account holder wants.}
  - {id: lost_card, action: look_up_account}
  - {id: dispute_charge, action: look_up_account}
  - {id: higher_limit, action: look_up_account}
  - {id: check_credit, description: Get the customer's credit score.}
  - {id: block_card, description: Stop the card from being used.}
  - {id: send_new_card, description: Mail a new card.}
  - {id: reverse_charge, description: Take the last charge back.}
  - {id: raise_limit, description: Raise the credit limit.}
  - {id: decline_raise, description: Tell the customer that the limit stays.}

  - {id: retail, type: STATE, description: Find out what the shopper wants.}
  - {id: stop_order, action: look_up_order}
  - {id: return_item, action: look_up_order}
  - {id: broken_item, action: look_up_order}
  - {id: check_stock, description: See whether the item is in stock.}
  - {id: cancel_order, description: Stop the order.}
  - {id: send_return_label, description: Send a label for returning the item.}
  - {id: decline_return, description: Tell the customer that it is too late to return the item.}
  - {id: send_replacement, description: Send the item again.}
  - {id: refund_order, description: Pay the order's price back.}

  - {id: telecom, type: STATE, description: Find out what the subscriber wants.}
  - {id: no_internet, action: look_up_line}
  - {id: wrong_bill, action: look_up_line}
  - {id: end_contract, action: look_up_line}
  - {id: test_router, description: Test the customer's router.}
  - {id: send_outage_notice, description: Tell the customer when the outage will end.}
  - {id: restart_router, description: Restart the router.}
  - {id: book_technician, description: Send a technician.}
  - {id: credit_bill, description: Take the overcharge off the next bill.}
  - {id: close_line, description: End the contract now.}
  - {id: quote_exit_fee, description: Tell the customer the fee for leaving early.}

  - {id: insurance, type: STATE, description: Find out what the policy holder wants.}
  - {id: new_claim, action: look_up_policy}
  - {id: renewal, action: look_up_policy}
  - {id: new_address, action: look_up_policy}
  - {id: estimate_damage, description: Get the estimate for the damage.}
  - {id: pay_claim, description: Pay for the damage.}
  - {id: send_assessor, description: Send an assessor to see the damage.}
  - {id: reject_claim, description: Turn the claim down.}
  - {id: renew_policy, description: Renew the policy for a year.}
  - {id: update_address, description: Change the address on the policy.}

  - {id: escalate}
  - {id: End, type: STATE}
edges:
  - {source: Start, target: airline, when: industry == "airline"}
  - {source: Start, target: bank, when: industry == "bank"}
  - {source: Start, target: retail, when: industry == "retail"}
  - {source: Start, target: telecom, when: industry == "telecom"}
  - {source: Start, target: insurance, when: industry == "insurance"}
  - {source: Start, target: escalate, when: ALWAYS}

  - {source: airline, target: cancel_flight, when: intent == "cancel_flight", condition: The customer wants to cancel a flight.}
  - {source: airline, target: change_flight, when: intent == "change_flight", condition: The customer wants another flight.}
  - {source: airline, target: lost_bag, when: intent == "lost_bag", condition: The customer's baggage did not arrive.}
  - source: airline
    target: escalate
    when: intent not in ["cancel_flight", "change_flight", "lost_bag"]
    condition: The customer wants something else.
  - {source: cancel_flight, target: refund_ticket, when: fare == "flexible"}
  - {source: cancel_flight, target: issue_travel_credit, when: fare != "flexible" and hours_left >= credit_notice}
  - {source: cancel_flight, target: escalate, when: ALWAYS}
  - {source: change_flight, target: escalate, when: hours_left < change_notice}
  - {source: change_flight, target: check_seats, when: ALWAYS}
  - {source: check_seats, target: rebook_flight, when: free_seats > 0}
  - {source: check_seats, target: join_waiting_list, when: ALWAYS}
  - {source: lost_bag, target: deliver_bag, when: bag == "found"}
  - {source: lost_bag, target: escalate, when: ALWAYS}
  - {source: refund_ticket, target: End}
  - {source: issue_travel_credit, target: End}
  - {source: rebook_flight, target: End}
  - {source: join_waiting_list, target: End}
  - {source: deliver_bag, target: End}

  - {source: bank, target: lost_card, when: intent == "lost_card", condition: The customer's card is lost or stolen.}
  - {source: bank, target: dispute_charge, when: intent == "dispute_charge", condition: The customer disputes a charge.}
  - {source: bank, target: higher_limit, when: intent == "higher_limit", condition: The customer wants a higher credit limit.}
  - source: bank
    target: escalate
    when: intent not in ["lost_card", "dispute_charge", "higher_limit"]
    condition: The customer wants something else.
  - {source: lost_card, target: block_card, when: card == "active"}
  - {source: lost_card, target: send_new_card, when: ALWAYS}
  - {source: dispute_charge, target: reverse_charge, when: last_charge <= reversal_limit}
  - {source: dispute_charge, target: escalate, when: ALWAYS}
  - {source: higher_limit, target: decline_raise, when: years < 1}
  - {source: higher_limit, target: check_credit, when: ALWAYS}
  - {source: check_credit, target: raise_limit, when: credit_score >= good_credit}
  - {source: check_credit, target: decline_raise, when: ALWAYS}
  - {source: block_card, target: End}
  - {source: send_new_card, target: End}
  - {source: reverse_charge, target: End}
  - {source: raise_limit, target: End}
  - {source: decline_raise, target: End}

  - {source: retail, target: stop_order, when: intent == "stop_order", condition: The customer wants to cancel an order.}
  - {source: retail, target: return_item, when: intent == "return_item", condition: The customer wants to return an item that is not faulty.}
  - {source: retail, target: broken_item, when: intent == "broken_item", condition: The item is broken or faulty.}
  - source: retail
    target: escalate
    when: intent not in ["stop_order", "return_item", "broken_item"]
    condition: The customer wants something else.
  - {source: stop_order, target: cancel_order, when: stage == "packing"}
  - {source: stop_order, target: send_return_label, when: ALWAYS}
  - {source: return_item, target: send_return_label, when: days <= return_window}
  - {source: return_item, target: decline_return, when: ALWAYS}
  - {source: broken_item, target: escalate, when: price > replacement_limit}
  - {source: broken_item, target: check_stock, when: ALWAYS}
  - {source: check_stock, target: send_replacement, when: in_stock}
  - {source: check_stock, target: refund_order, when: ALWAYS}
  - {source: cancel_order, target: End}
  - {source: send_return_label, target: End}
  - {source: decline_return, target: End}
  - {source: send_replacement, target: End}
  - {source: refund_order, target: End}

  - {source: telecom, target: no_internet, when: intent == "no_internet", condition: The customer's internet does not work.}
  - {source: telecom, target: wrong_bill, when: intent == "wrong_bill", condition: The customer's bill is too high.}
  - {source: telecom, target: end_contract, when: intent == "end_contract", condition: The customer wants to end the contract.}
  - source: telecom
    target: escalate
    when: intent not in ["no_internet", "wrong_bill", "end_contract"]
    condition: The customer wants something else.
  - {source: no_internet, target: send_outage_notice, when: outage}
  - {source: no_internet, target: test_router, when: ALWAYS}
  - {source: test_router, target: restart_router, when: router == "responding"}
  - {source: test_router, target: book_technician, when: ALWAYS}
  - {source: wrong_bill, target: credit_bill, when: overcharge <= bill_credit_limit}
  - {source: wrong_bill, target: escalate, when: ALWAYS}
  - {source: end_contract, target: close_line, when: months_left == 0}
  - {source: end_contract, target: quote_exit_fee, when: ALWAYS}
  - {source: send_outage_notice, target: End}
  - {source: restart_router, target: End}
  - {source: book_technician, target: End}
  - {source: credit_bill, target: End}
  - {source: close_line, target: End}
  - {source: quote_exit_fee, target: End}

  - {source: insurance, target: new_claim, when: intent == "new_claim", condition: The customer reports damage.}
  - {source: insurance, target: renewal, when: intent == "renewal", condition: The customer wants to renew a policy.}
  - {source: insurance, target: new_address, when: intent == "new_address", condition: The customer has moved house.}
  - source: insurance
    target: escalate
    when: intent not in ["new_claim", "renewal", "new_address"]
    condition: The customer wants something else.
  - {source: new_claim, target: reject_claim, when: cover == "lapsed"}
  - {source: new_claim, target: estimate_damage, when: ALWAYS}
  - {source: estimate_damage, target: pay_claim, when: damage <= claim_limit}
  - {source: estimate_damage, target: send_assessor, when: ALWAYS}
  - {source: renewal, target: renew_policy, when: cover == "active" and claims < too_many_claims}
  - {source: renewal, target: escalate, when: ALWAYS}
  - {source: new_address, target: escalate, when: moved_abroad}
  - {source: new_address, target: update_address, when: ALWAYS}
  - {source: pay_claim, target: End}
  - {source: send_assessor, target: End}
  - {source: reject_claim, target: End}
  - {source: renew_policy, target: End}
  - {source: update_address, target: End}

  - {source: escalate, target: End}
