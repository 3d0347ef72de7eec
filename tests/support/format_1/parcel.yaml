id: parcel_flow
root: look_up
nodes:
  look_up:
    action: track_parcel(parcel_id)
    edges:
      - {condition: 'state == "lost" and value > 100', to: escalate}
      - {condition: 'state in ["lost", "damaged"]', to: resend}
      - {condition: ALWAYS, to: end}
  resend:
    action: resend_parcel(parcel_id)
    edges: [{condition: ALWAYS, to: end}]
  escalate:
    action: open_case
    args: {parcel_id: parcel_id}
    edges: [{condition: ALWAYS, to: end}]
  end:
    terminal: true
