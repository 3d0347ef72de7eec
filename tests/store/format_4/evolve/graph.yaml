format: 1
name: task
description: Help with parcels.
origin:
  environment: task
  model: scripted
  refiner: model
  seed: 0
  rounds: 2
  refiner_model: scripted
  refiner_replies: 4
  test:
    n: 2
    react: 1.0
    graph: 1.0
    graph_interval:
    - 0.3423802275066532
    - 1.0
    diff: 0.0
    interval:
    - -0.8418861169913827
    - 0.8418861169913827
    verdict: no clear gain
    digest: 61f5c81b1440990b
  seen: 9AgeFBEn IOzya7eN IzegA_VK KPbbvzrC aomDtt0j dH3XObTg l6jiIWxj tjjmrAZD
nodes:
- id: Start
  type: STATE
- id: End
  type: STATE
- id: track
- id: resend
- id: apologise
edges:
- source: Start
  target: track
- source: track
  target: resend
  when: state == "lost"
- source: track
  target: apologise
  when: state != "lost"
- source: resend
  target: End
- source: apologise
  target: End
