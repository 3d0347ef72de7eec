format: 2
name: library
description: Renew a reader's loans, unless they owe too much.
parameters:
  daily_fine: {value: 0.25, means: the fine for each day that a loan is late}
  most_owed: {value: 5, means: the most that a reader may owe and still renew}
terms:
  named_loans: {means: the loans that the request names, is: 'find_all("L[0-9]+", task)'}
  fine: {of: [days], means: "{daily_fine} for each late day", is: days * daily_fine}
  is_busy: {means: the catalogue says that it is busy, is: '"try later" in result'}
handlers:
  - {when: is_busy, run: wait_for_catalogue()}
procedures:
  check_loan:
    description: Look one loan up, and work out its fine.
    inputs: [loan]
    outputs: [due]
    nodes:
      - {id: Start, type: STATE}
      - {id: read, action: get_loan(loan=loan), auto: true, set: {due: fine(days_late)}}
      - {id: End, type: STATE}
    edges: [{source: Start, target: read}, {source: read, target: End}]
  wait_for_catalogue:
    description: Wait until the catalogue answers.
    nodes: [{id: Start, type: STATE}, {id: wait, auto: true}, {id: End, type: STATE}]
    edges: [{source: Start, target: wait}, {source: wait, target: End}]
nodes:
  - {id: Start, type: STATE, set: {loans: named_loans, owed: 0}}
  - {id: check, description: Check the next loan., run: "check_loan(loan=loans[0])", set: {owed: owed + due, loans: "loans[1:]"}}
  - {id: refuse, description: Tell the reader what they owe.}
  - {id: renew, description: Renew the loans.}
  - {id: End, type: STATE}
edges:
  - {source: Start, target: check}
  - {source: check, target: check, when: len(loans) > 0}
  - {source: check, target: refuse, when: owed > most_owed, guidance: "Say that the limit is {most_owed}."}
  - {source: check, target: renew, when: ALWAYS}
  - {source: refuse, target: End}
  - {source: renew, target: End}
