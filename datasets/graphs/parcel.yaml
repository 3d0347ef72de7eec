name: parcel_flow
description: Deal with a parcel that a customer asks about.
start: look_up
parameters:
  resend_limit: {value: 100, means: the highest value at which a lost parcel is simply sent again}
nodes:
  - {id: look_up, description: Find out what became of the parcel., action: track_parcel(parcel_id)}
  - {id: resend, description: Send the goods again., action: resend_parcel(parcel_id)}
  - {id: escalate, description: Hand the case to a person., action: open_case(parcel_id)}
  - {id: end, type: STATE, terminal: true}
edges:
  - {source: look_up, target: escalate, when: state == "lost" and value > resend_limit}
  - {source: look_up, target: resend, when: 'state in ["lost", "damaged"]'}
  - {source: look_up, target: end, when: ALWAYS}
  - {source: resend, target: end}
  - {source: escalate, target: end}
