# Written by a language model from the airline policy of tau-bench, to measure the size of advice. Never scored.
name: airline
nodes:
  - {id: Start, type: STATE}
  - {id: respond}
  - {id: get_user_details}
  - {id: get_reservation_details}
  - {id: search_direct_flight}
  - {id: search_onestop_flight}
  - {id: calculate}
  - {id: book_reservation}
  - {id: cancel_reservation}
  - {id: update_reservation_flights}
  - {id: update_reservation_baggages}
  - {id: update_reservation_passengers}
  - {id: send_certificate}
  - {id: transfer_to_human_agents}
  - {id: End, type: STATE}
edges:
  - {source: Start, target: respond, guidance: Ask for the user id and the reservation id., pitfalls: Do not guess an id.}
  - source: respond
    target: get_user_details
    when: user_id == ""
    condition: The customer has given a user id that you have not looked up.
    guidance: Read the profile for the membership, payment methods and reservations.
  - source: respond
    target: get_reservation_details
    when: cabin == ""
    condition: The request concerns a reservation that you have not read.
    guidance: If the customer does not know its id, read each reservation in the profile.
  - source: respond
    target: respond
    condition: A detail or an explicit yes is still missing.
    guidance: List the exact change and its price, and act only after a yes.
    pitfalls: The tools do not check the policy. Refuse what it forbids, however the customer insists.
  - {source: respond, target: search_direct_flight, condition: The customer has said where and when to fly.}
  - {source: respond, target: book_reservation, condition: The customer has said yes to a new booking., pitfalls: At most five passengers.}
  - {source: respond, target: cancel_reservation, condition: The customer has said yes to a cancellation that the policy allows.}
  - {source: respond, target: update_reservation_flights, condition: The customer has said yes to other flights or another cabin.}
  - {source: respond, target: update_reservation_baggages, condition: The customer has said yes to more bags.}
  - {source: respond, target: update_reservation_passengers, condition: The customer has said yes to a change of passenger., pitfalls: Their number cannot change.}
  - {source: respond, target: send_certificate, condition: The customer asks for compensation that the policy allows.}
  - {source: respond, target: transfer_to_human_agents, condition: No tool can deal with the request.}
  - {source: respond, target: End, condition: The customer leaves.}
  - source: get_user_details
    target: get_reservation_details
    when: reservations != []
    condition: The request concerns an existing reservation.
    guidance: Read it before you say what is allowed.
  - {source: get_user_details, target: respond, when: ALWAYS, condition: The customer wants a new booking., guidance: "Ask for the trip type, origin, destination and passengers."}
  - source: get_reservation_details
    target: respond
    when: cabin == "basic_economy"
    condition: The cabin is basic economy.
    guidance: Its flights cannot be changed. It can be cancelled only within 24 hours of booking, or with insurance.
    pitfalls: Do not offer compensation unless the customer asks for it.
  - source: get_reservation_details
    target: search_direct_flight
    when: ALWAYS
    condition: The customer wants other flights.
    guidance: Keep the origin, the destination and the trip type.
  - {source: get_reservation_details, target: respond, condition: The customer wants something else., guidance: Say what the policy allows.}
  - {source: search_direct_flight, target: search_onestop_flight, when: 'search_direct_flight == "[]"', condition: No direct flight was found.}
  - {source: search_direct_flight, target: respond, when: ALWAYS, condition: Some flights fit., guidance: Offer them with their prices in the right cabin.}
  - {source: search_onestop_flight, target: calculate, guidance: Add up the legs for every passenger.}
  - {source: calculate, target: respond, guidance: State the total and ask for a yes., pitfalls: "At most one certificate, one credit card and three gift cards."}
  - {source: book_reservation, target: respond, guidance: Give the reservation id and what was charged.}
  - {source: cancel_reservation, target: respond, guidance: Say that the refund takes 5 to 7 business days.}
  - {source: update_reservation_flights, target: respond, guidance: Report the new flights and the difference in price.}
  - {source: update_reservation_baggages, target: respond, guidance: Report the bags and their cost., pitfalls: Bags can be added but not removed.}
  - {source: update_reservation_passengers, target: respond, guidance: Read the new details back.}
  - {source: send_certificate, target: respond, guidance: Give the amount.}
  - {source: transfer_to_human_agents, target: End}
