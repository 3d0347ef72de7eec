# Written by a language model from the benchmark's description: the retail policy and tools.
name: tau-bench
description: Identify the customer, read before writing, confirm, and change each order once.
nodes:
  - {id: Start, type: STATE}
  - {id: Talk, action: respond, description: "Answer, ask, or list a change for the customer to confirm."}
  - {id: Ask who, action: respond}
  - {id: find_user_id_by_email}
  - {id: find_user_id_by_name_zip}
  - {id: get_user_details, description: Read the customer's profile and list of orders.}
  - {id: get_order_details}
  - {id: get_product_details}
  - {id: list_all_product_types}
  - {id: calculate}
  - {id: Change, type: STATE, description: The customer has said yes to the exact details.}
  - {id: cancel_pending_order}
  - {id: modify_pending_order_address}
  - {id: modify_pending_order_payment}
  - {id: modify_pending_order_items}
  - {id: return_delivered_order_items}
  - {id: exchange_delivered_order_items}
  - {id: modify_user_address}
  - {id: Changed, type: STATE}
  - {id: transfer_to_human_agents}
  - {id: End, type: STATE}
edges:
  - {source: Start, target: find_user_id_by_email, condition: The customer gave an email.}
  - {source: Start, target: find_user_id_by_name_zip, condition: The customer gave a name and zip code.}
  - {source: Start, target: Ask who, condition: The customer gave neither., pitfalls: A user id alone is not enough.}
  - {source: Ask who, target: find_user_id_by_email, condition: The customer gave an email.}
  - {source: Ask who, target: find_user_id_by_name_zip, condition: The customer gave a name and zip code.}
  - {source: find_user_id_by_email, target: Ask who, on_error: true, guidance: Ask for another email or for name and zip code.}
  - {source: find_user_id_by_email, target: get_user_details, when: ALWAYS}
  - {source: find_user_id_by_name_zip, target: Ask who, on_error: true, guidance: Ask them to check it or to give an email.}
  - {source: find_user_id_by_name_zip, target: get_user_details, when: ALWAYS}
  - source: get_user_details
    target: get_order_details
    relation: PROVIDES_INPUT_FOR
    condition: The request concerns an order.
    guidance: If the customer does not know which, read their orders yourself. An order id begins with "#W".
  - {source: get_user_details, target: Talk, condition: "The request is unclear, or concerns only the profile."}
  - {source: get_order_details, target: get_order_details, condition: Another order may hold something that the customer means.}
  - source: get_order_details
    target: get_product_details
    relation: PROVIDES_INPUT_FOR
    condition: An item is to be replaced by another variant.
    pitfalls: Give the product id, not the item id.
  - source: get_order_details
    target: Talk
    condition: You know all that the request needs.
    guidance: List the order, items, reason and payment method, and ask for a yes.
    pitfalls: Only pending orders can be cancelled or modified, and only delivered ones returned or exchanged.
  - {source: get_product_details, target: get_product_details, condition: Another item is to be replaced too.}
  - {source: get_product_details, target: calculate, condition: A total or a difference is needed.}
  - source: get_product_details
    target: Talk
    guidance: Offer available variants that keep the options that the customer did not ask to change. Ask whether these are all the items.
  - {source: list_all_product_types, target: get_product_details, relation: PROVIDES_INPUT_FOR}
  - {source: calculate, target: Talk, guidance: State the exact figure.}
  - {source: Talk, target: Change, condition: The customer has just said yes.}
  - {source: Talk, target: get_order_details, condition: The customer names an order or item that you have not read.}
  - {source: Talk, target: get_product_details, condition: The customer asks about variants that you have not read.}
  - {source: Talk, target: list_all_product_types, condition: The customer asks about a product that is in none of their orders.}
  - {source: Talk, target: calculate, condition: The customer asks for an amount.}
  - {source: Talk, target: Talk, condition: "A detail is missing or has changed, or the policy forbids the request."}
  - source: Talk
    target: transfer_to_human_agents
    condition: No tool can help, and the customer has no other request.
    pitfalls: This ends the conversation. A request that the policy forbids is refused, not transferred.
  - {source: Talk, target: End, relation: CONVERGES_TO, condition: The customer leaves.}
  - {source: Change, target: cancel_pending_order, condition: To cancel a whole pending order.}
  - {source: Change, target: modify_pending_order_address, condition: To send a pending order elsewhere.}
  - {source: Change, target: modify_pending_order_payment, condition: To pay for a pending order another way.}
  - source: Change
    target: modify_pending_order_items
    condition: To replace items of a pending order.
    pitfalls: It works once and locks the order. Change address and payment first, and pass all items in one call.
  - source: Change
    target: return_delivered_order_items
    condition: To return items of a delivered order.
    pitfalls: Pass all items in one call. The refund goes to the original method or a gift card.
  - source: Change
    target: exchange_delivered_order_items
    condition: To replace items of a delivered order.
    pitfalls: Pass all items in one call. One order cannot have both a return and an exchange.
  - {source: Change, target: modify_user_address, condition: To change the default address.}
  - {source: cancel_pending_order, target: Changed, relation: CONVERGES_TO}
  - {source: modify_pending_order_address, target: Changed, relation: CONVERGES_TO}
  - {source: modify_pending_order_payment, target: Changed, relation: CONVERGES_TO}
  - {source: modify_pending_order_items, target: Changed, relation: CONVERGES_TO}
  - {source: return_delivered_order_items, target: Changed, relation: CONVERGES_TO}
  - {source: exchange_delivered_order_items, target: Changed, relation: CONVERGES_TO}
  - {source: modify_user_address, target: Changed, relation: CONVERGES_TO}
  - source: Changed
    target: Talk
    guidance: Make any other change that is confirmed already. Then report the result with its amounts, and ask what else is needed.
  - {source: transfer_to_human_agents, target: End, relation: CONVERGES_TO}
