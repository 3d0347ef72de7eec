root: hold
nodes:
  hold: {action: hold(order), set: {seen: "[order, held]"}, edges: [{to: pay}]}
  pay: {action: pay(held), edges: [{to: close}]}
  close: {action: close(order), terminal: true}
